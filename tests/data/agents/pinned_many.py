"""Its bytes are part of the golden scenario ids."""


def choose_many(view):
    return (view.legal.cumsum(1) > (view.random * view.legal.sum(1)).astype(int)[:, None]).argmax(1)
