"""mnk-sweep, which is also `python -m pipeline`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mnk.support.command import DONE, FAILED, INTERRUPTED, command
from mnk.support.errors import InputError

if TYPE_CHECKING:
    from pipeline.config.arguments import Request


@command
def main(arguments: Sequence[str]) -> int:
    # Imported in here, so that Ctrl-C during the slow imports ends without a traceback too.
    from pipeline.config.arguments import parse_arguments

    request = parse_arguments(arguments)
    if request.completion or request.info:
        return _ask_hydra(request)
    if request.show:
        return _print_config(request)

    from pipeline.report.terminal import show, show_forecast
    from pipeline.sweep import Interrupted, dry_run, sweep

    if request.is_dry_run:
        show_forecast(dry_run(request))
        return DONE
    try:
        show(results := sweep(request))
    except Interrupted as interruption:
        show(interruption.results)
        return INTERRUPTED
    return FAILED if results.has_failed else DONE


def _print_config(request: "Request") -> int:
    from omegaconf import OmegaConf

    from pipeline.config.references import masked
    from pipeline.running.plan import make_plan
    from pipeline.store.hydra_files import as_yaml

    plan = make_plan(request)
    jobs = [job.settings.shared_config for job in plan.jobs] or [masked(plan.first.keys, plan.first.secrets)]
    shown = (
        jobs
        if request.show == "job"
        else [{"hydra": OmegaConf.to_container(plan.first.hydra, resolve=request.resolves, enum_to_str=True)}]
    )
    print("---\n".join(map(as_yaml, shown)), end="")
    return DONE


def _ask_hydra(request: "Request") -> int:
    from unittest import mock

    from pipeline.config.compose import PRIMARY, Composer

    composer = Composer(request)
    # Python 3.14 checks the help texts of the parser that Hydra makes here, and refuses one.
    with composer.hydra(with_keys=True) as hydra, mock.patch("argparse.ArgumentParser._check_help", create=True):
        if request.info:
            words = composer.hydra_words(request.overrides)
            words += [f"++{key}={text}" for key, text in composer.values(request.overrides).items()]
            hydra.show_info(request.info, PRIMARY, words)
            return DONE
        try:
            hydra.shell_completion(PRIMARY, [str(request.completion)])
        except (ValueError, KeyError):
            mend = "write install=bash, install=zsh or install=fish"
            raise InputError(f'-sc cannot do "{request.completion}"; {mend}') from None
    return DONE
