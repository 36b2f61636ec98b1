"""Puts an unmodified Go program on the lab's clock.

Go reads the time through the vDSO and not through libc, so preloading a library does nothing. The program is stopped
at its `exec`, made to map the clock's page, and its own copy of the vDSO gets a `clock_gettime` that adds the offset.
"""

import ctypes
import functools
import mmap
import os
import signal
import struct
from pathlib import Path

# The child runs this just before its `exec`, at which it then stops.
TRACE_ME = "ctypes.CDLL(None).ptrace(0, 0, None, None) and sys.exit('ptrace is not allowed')"

_POKE, _STEP, _GET_REGISTERS, _SET_REGISTERS, _DETACH = 5, 9, 12, 13, 17
# Places in x86-64's user_regs_struct.
_R10, _R9, _R8, _RAX, _RDX, _RSI, _RDI, _ORIG_RAX, _RIP = 7, 8, 9, 10, 12, 13, 14, 15, 16
_Registers = ctypes.c_long * 27
_MMAP, _SYSCALL = 9, bytes.fromhex("0f05")
_AT_SYSINFO_EHDR, _SHT_DYNSYM = 33, 11


def _routine(original: int, page: int) -> bytes:
    """clock_gettime(edi: clock id, rsi: timespec)."""
    return bytes.fromhex(
        f"48b8 {original.to_bytes(8, 'little').hex()}"  # mov rax, original
        "83ff01 7602 ffe0"  # Any clock but 0 and 1: jmp rax
        "57 56 56 ffd0 5e 5e 5f"  # call rax, keeping rdi and rsi, and the stack's alignment
        f"89ff 48b8 {page.to_bytes(8, 'little').hex()} 488b04f8"  # rax = page[edi]
        "48034608"  # rax += tv_nsec
        "31d2 b900ca9a3b 48f7f1"  # rax, rdx = divmod(rax, 1e9)
        "480106 48895608"  # tv_sec += rax; tv_nsec = rdx
        "31c0 c3"  # return 0
    )


def _base(pid: int) -> int:
    vector: dict[int, int] = dict(struct.iter_unpack("QQ", Path(f"/proc/{pid}/auxv").read_bytes()))
    if _AT_SYSINFO_EHDR not in vector:
        raise OSError("this kernel has no vDSO")
    return vector[_AT_SYSINFO_EHDR]


@functools.cache
def _layout() -> tuple[int, int, int]:
    """Offsets in the vDSO: of the symbol's value, of the function, and of room for ours. No loader reads that."""
    base = _base(os.getpid())

    def read(layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack(layout, ctypes.string_at(base + offset, struct.calcsize(layout)))

    headers, count = read("<40xQ12xH", 0)
    sections = [read("<4xI16xQQI", headers + 64 * number) for number in range(count)]
    for _, start, size, names in (each for each in sections if each[0] == _SHT_DYNSYM):
        for symbol in range(start, start + size, 24):
            name, function = read("<I4xQ", symbol)
            if ctypes.string_at(base + sections[names][1] + name) == b"__vdso_clock_gettime":
                return symbol + 8, function, headers
    raise OSError("this kernel's vDSO has no clock_gettime")


def _ptrace(request: int, pid: int, address: int = 0, data: int = 0) -> None:
    if ctypes.CDLL(None, use_errno=True).ptrace(*map(ctypes.c_ulong, (request, pid, address, data))):
        raise OSError(f"ptrace: {os.strerror(ctypes.get_errno())}")


def _write(pid: int, address: int, data: bytes) -> None:
    for start in range(0, len(data), 8):
        _ptrace(_POKE, pid, address + start, int.from_bytes(data[start : start + 8], "little"))


def _trapped(pid: int) -> bool:
    """Waits for it to stop or end, and leaves its end for whoever started it."""
    while (seen := os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)) and seen.si_code == os.CLD_TRAPPED:
        os.waitpid(pid, 0)
        if seen.si_status == signal.SIGTRAP:
            return True
        raise OSError(f"it got signal {seen.si_status} as it started")
    return False


def put_on_clock(pid: int, descriptor: int) -> None:
    """Of a child that runs `TRACE_ME` and holds the clock's descriptor. One that never gets to its `exec` is left."""
    if not _trapped(pid):
        return
    (symbol, function, room), base, saved = _layout(), _base(pid), _Registers()
    _ptrace(_GET_REGISTERS, pid, 0, ctypes.addressof(saved))
    call = _Registers(*saved)
    call[_RIP], call[_RAX], call[_ORIG_RAX] = base + room, _MMAP, -1
    arguments = 0, mmap.PAGESIZE, mmap.PROT_READ, mmap.MAP_SHARED, descriptor, 0
    for register, value in zip((_RDI, _RSI, _RDX, _R10, _R8, _R9), arguments, strict=True):
        call[register] = value
    _write(pid, base + room, _SYSCALL)
    _ptrace(_SET_REGISTERS, pid, 0, ctypes.addressof(call))
    _ptrace(_STEP, pid)
    _trapped(pid)
    _ptrace(_GET_REGISTERS, pid, 0, ctypes.addressof(call))
    if (page := call[_RAX]) < 0:
        raise OSError(f"mmap: {os.strerror(-page)}")
    _write(pid, base + room, _routine(base + function, page))
    _write(pid, base + symbol, room.to_bytes(8, "little"))
    _ptrace(_SET_REGISTERS, pid, 0, ctypes.addressof(saved))
    _ptrace(_DETACH, pid)
