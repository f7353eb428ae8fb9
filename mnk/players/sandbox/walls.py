"""How a process is confined.

Landlock guards files and signals, and a seccomp filter refuses the network and all that steers other processes. Where
the system allows namespaces, the process also gets a shared memory of its own, and cannot change files' modes or dates.
"""

import ctypes
import errno
import functools
import os
import socket
import sys
from pathlib import Path

from mnk.players.sandbox.access import Access
from mnk.support.errors import InputError

LEAST_LANDLOCK = 3  # before this version, any file could be cut short
SOCKETS_LANDLOCK, RESOLVE_UNIX = 9, 1 << 16  # from this version, it can keep a process from others' local sockets
DEVICES = ("null", "zero", "full", "random", "urandom", "nvidia*", "dri", "kfd")
SHARED_MEMORY, SHARED_BYTES = Path("/dev/shm"), 256 << 20
NEW_NAMESPACES = 0x10000000 | 0x00020000 | 0x08000000  # of users, mounts and System V's shared memory
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000  # flags of mount
MOUNT_SETATTR, AT_WORKING_FOLDER, AT_RECURSIVE, READ_ONLY = 442, -100, 0x8000, 1
CAPABILITIES_VERSION = 0x20080522
REFUSED_CALLS = ("io_uring_setup", "ioprio_set", "keyctl", "add_key", "request_key")  # the first can make sockets
CALLS_ON_A_PROCESS = ("prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setparam", "sched_setattr")


def why_unavailable() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        import py_landlock
        import pyseccomp  # noqa: F401

        version = py_landlock.get_abi_version()
    except Exception as error:  # each library has its own, and some are raised by the import
        return f"it needs Landlock in the kernel and libseccomp: {error}"
    return None if version >= LEAST_LANDLOCK else "it needs the Landlock of Linux 6.2 or later"


def check_available(opt_out: str = "sandbox=false") -> None:
    if reason := why_unavailable():
        raise InputError(
            f"other people's code is run in a sandbox, and this system cannot give one ({reason}); use another "
            f"machine, or add {opt_out} to run it with all your rights"
        )


def _call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def _set_read_only(path: Path, is_read_only: bool) -> None:
    to_set, to_clear, flags = (READ_ONLY, 0, AT_RECURSIVE) if is_read_only else (0, READ_ONLY, 0)
    change = (ctypes.c_uint64 * 4)(to_set, to_clear, 0, 0)
    _call("syscall", MOUNT_SETATTR, AT_WORKING_FOLDER, bytes(path), flags, change, ctypes.c_size_t(32))


def _enter_namespaces(writable: tuple[Path, ...]) -> None:
    user, group = os.geteuid(), os.getegid()
    _call("unshare", NEW_NAMESPACES)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        Path("/proc/self", name).write_text(text)
    _call("mount", None, b"/", None, RECURSIVE | PRIVATE, None)
    for path in writable:
        _call("mount", bytes(path), bytes(path), None, BIND, None)
    _set_read_only(Path("/"), True)
    for path in (*writable, Path("/proc")):
        _set_read_only(path, False)
    if not any(path.is_relative_to(SHARED_MEMORY) for path in writable):
        _call("mount", b"tmpfs", bytes(SHARED_MEMORY), b"tmpfs", 0, b"size=%d" % SHARED_BYTES)
    os.chdir(Path.cwd())  # onto the new mount


@functools.cache
def has_namespaces() -> bool:
    """Tried in a child, since some systems let a process in halfway. This process must have only one thread."""
    if not (pid := os.fork()):
        try:
            _enter_namespaces(())
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def _guard_files(access: Access, has_own_memory: bool) -> None:
    import py_landlock
    from py_landlock import AccessFs
    from py_landlock.abi import get_supported_fs, get_supported_scope
    from py_landlock.prctl import set_no_new_privs

    version = py_landlock.get_abi_version()
    known = int(get_supported_fs(version)) | (RESOLVE_UNIX if version >= SOCKETS_LANDLOCK else 0)
    reading = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.READ_DIR
    writing = known & ~int(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)
    of_a_file = AccessFs.EXECUTE | AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
    devices = [path for pattern in DEVICES for path in Path("/dev").glob(pattern)]
    rules = [(path, int(reading)) for path in access.readable]
    rules += [(path, int(AccessFs.READ_DIR)) for path in access.listable]
    rules += [(path, writing) for path in (*devices, *access.writable)]
    rules.append((Path("/proc/self/task"), int(AccessFs.WRITE_FILE | AccessFs.TRUNCATE)))  # CUDA names its threads
    # Where the memory is shared with others, a process cannot list it, and so finds only the names that it made.
    rules.append((SHARED_MEMORY, writing if has_own_memory else writing & ~int(AccessFs.READ_DIR)))

    ruleset = py_landlock.create_ruleset(py_landlock.RulesetAttr(known, 0, get_supported_scope(version)))
    for path, rights in rules:
        if path.exists():
            descriptor = os.open(path, os.O_PATH)
            allowed = rights & known if path.is_dir() else rights & known & int(of_a_file)
            py_landlock.add_rule(ruleset, py_landlock.PathBeneathAttr(allowed, descriptor))
            os.close(descriptor)
    set_no_new_privs()
    py_landlock.restrict_self(ruleset, None)
    os.close(ruleset)


def _filter_calls() -> None:
    import py_landlock
    import pyseccomp
    from pyseccomp import ERRNO, NE, Arch, Arg

    calls, refuse = pyseccomp.SyscallFilter(pyseccomp.ALLOW), ERRNO(errno.EACCES)
    if narrow := {Arch.X86_64: Arch.X86, Arch.AARCH64: Arch.ARM}.get(pyseccomp.system_arch()):
        calls.add_arch(narrow)  # for 32-bit programs
    has_local_sockets = py_landlock.get_abi_version() >= SOCKETS_LANDLOCK
    calls.add_rule(refuse, "socket", *([Arg(0, NE, socket.AF_UNIX)] if has_local_sockets else []))
    for name in REFUSED_CALLS:
        calls.add_rule(refuse, name)
    for name in CALLS_ON_A_PROCESS:
        calls.add_rule(refuse, name, Arg(0, NE, 0))  # 0 is the caller
    for argument in range(2):
        calls.add_rule(refuse, "setpriority", Arg(argument, NE, 0))
    calls.add_rule(ERRNO(errno.EOPNOTSUPP), "fallocate")  # which would fill a disk faster than it is watched
    for name in ("setsid", "setpgid"):  # they seem to work, and the family stays one group that one signal ends
        calls.add_rule(ERRNO(0), name)
    calls.load()


def enter(access: Access) -> None:
    """Confine this process and all that it starts. It must have only one thread."""
    if has_namespaces():
        _enter_namespaces(access.writable)
    _guard_files(access, has_namespaces())
    _call("capset", (ctypes.c_uint32 * 2)(CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)())
    _filter_calls()
