"""mnk-sweep, which is also `python -m pipeline`."""

import signal
import threading
from collections.abc import Sequence

from mnk.support.command import DONE, INTERRUPTED, command


@command
def main(arguments: Sequence[str]) -> int:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imported in here, so that Ctrl-C during the slow imports ends without a traceback too.
    import yaml

    from pipeline.config.arguments import parse_arguments
    from pipeline.report.terminal import show
    from pipeline.running.plan import make_plan
    from pipeline.sweep import Interrupted, sweep

    request = parse_arguments(arguments)
    if request.only_show:
        print(
            yaml.safe_dump_all([job.settings.as_config() for job in make_plan(request).jobs], sort_keys=False), end=""
        )
        return DONE
    try:
        show(sweep(request))
    except Interrupted as interruption:
        show(interruption.results)
        return INTERRUPTED
    return DONE
