"""A machine can run only its own architecture's filter, so both are also checked on paper."""

import os
import shutil
import struct
import subprocess

import pytest

from physim.sandbox.inside import seccomp

# arm64 takes its numbers from the generic table, which every architecture's headers include.
HEADERS = {"x86_64": "asm/unistd_64.h", "aarch64": "asm-generic/unistd.h"}
MACHINES = list(HEADERS)


def verdict(machine, number, arguments=(), calling_as=None):
    """Interprets the filter, as the kernel would."""
    architecture = seccomp.ARCHITECTURES[calling_as or machine]
    data = struct.pack("<IIQ6Q", number, architecture, 0, *[*arguments, *[0] * 6][:6])
    instructions, at, value = seccomp.program(machine), 0, 0
    while True:
        operation, if_true, if_false, constant = instructions[at]
        at += 1
        match operation:
            case 0x20:
                (value,) = struct.unpack_from("<I", data, constant)
            case 0x54:
                value &= constant
            case 0x15:
                at += if_true if value == constant else if_false
            case 0x06:
                return constant


def numbers_on(machine):
    column = MACHINES.index(machine)
    return {name: numbers[column] for name, numbers in seccomp.CALLS.items()}


@pytest.mark.parametrize("machine", MACHINES if os.uname().machine == "x86_64" else ["aarch64"])
def test_numbers_are_those_of_the_kernel_headers(machine):
    if not shutil.which("cpp") or os.uname().sysname != "Linux":
        pytest.skip("needs cpp and the Linux headers")
    source = f"#define __ARCH_WANT_NEW_STAT\n#include <{HEADERS[machine]}>\n"
    source += " ".join(f"__NR_{name}" for name in seccomp.CALLS)
    words = subprocess.check_output(["cpp", "-P"], input=source, text=True).split()
    expected = [int(word) if word.isdigit() else None for word in words]
    assert list(numbers_on(machine).values()) == expected


@pytest.mark.parametrize("machine", MACHINES)
def test_only_listed_calls_are_allowed(machine):
    harmless = (0, 0, 0), (0, 128, 0)
    allowed = {
        number
        for number in [*range(600), *range(2**30, 2**30 + 9)]  # the second range is x32's
        if any(verdict(machine, number, arguments) == seccomp.ALLOW for arguments in harmless)
    }
    assert allowed == set(numbers_on(machine).values()) - {None}


@pytest.mark.parametrize("machine", MACHINES)
def test_files_open_for_reading_only(machine):
    number = numbers_on(machine)["openat"]
    assert verdict(machine, number, (0, 0, os.O_RDONLY | os.O_CLOEXEC)) == seccomp.ALLOW
    for flag in (0o1, 0o2, 0o100, 0o1000, 0o10000000):
        assert verdict(machine, number, (0, 0, flag)) == seccomp.DENY


def test_a_call_from_another_architecture_is_fatal():
    assert verdict("x86_64", 0, calling_as="aarch64") == seccomp.KILL
