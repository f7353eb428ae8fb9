"""Does an agent ever give up game value?"""
