"""mnk-sweep, which is also `python -m pipeline`."""

from collections.abc import Sequence

from mnk.support.command import DONE, FAILED, INTERRUPTED, command
from mnk.support.errors import InputError


@command
def main(arguments: Sequence[str]) -> int:
    # Imported in here, so that Ctrl-C during the slow imports ends without a traceback too.
    from pipeline.config.arguments import parse_arguments

    request = parse_arguments(arguments)
    if request.completion:
        return _complete(request.completion)

    import yaml
    from omegaconf import OmegaConf

    from pipeline.report.terminal import show
    from pipeline.running.plan import make_plan
    from pipeline.sweep import Interrupted, sweep

    if request.show:
        plan = make_plan(request)
        jobs = [job.settings.shared_config for job in plan.jobs] or [plan.first.keys]
        shown = (
            jobs if request.show == "job" else [{"hydra": OmegaConf.to_container(plan.first.hydra, enum_to_str=True)}]
        )
        print(yaml.safe_dump_all(shown, sort_keys=False, allow_unicode=True), end="")
        return DONE
    try:
        show(results := sweep(request))
    except Interrupted as interruption:
        show(interruption.results)
        return INTERRUPTED
    return FAILED if results.has_failed else DONE


def _complete(question: str) -> int:
    from unittest import mock

    from pipeline.config.compose import PRIMARY, own_hydra

    # Python 3.14 checks the help texts of the parser that Hydra makes here, and refuses one.
    with own_hydra() as hydra, mock.patch("argparse.ArgumentParser._check_help", create=True):
        try:
            hydra.shell_completion(PRIMARY, [question])
        except (ValueError, KeyError):
            raise InputError(f'-sc cannot do "{question}"; write install=bash, install=zsh or install=fish') from None
    return DONE
