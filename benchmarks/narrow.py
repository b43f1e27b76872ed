"""Holding every library to AVX2, on Linux with a processor that has AVX-512.

    python benchmarks/narrow.py SCRIPT [ARGUMENT ...]

The libraries' own settings are not enough: JAX's matrix products ignore XLA's.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def has_used_avx512(seconds):
    """Ask Linux, which notes when each thread last held anything in those registers."""
    reports = Path("/proc/self/task").glob("*/arch_status")
    return any(0 <= int(report.read_text().split()[1]) < 1000 * seconds for report in reports)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        library, source = f"{folder}/hide.so", Path(__file__).with_name("hide_avx512.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        settings = {
            "LD_PRELOAD": library,
            # The C library has chosen its code before any other is loaded.
            "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD",
        }
        sys.exit(subprocess.call([sys.executable, *sys.argv[1:]], env=os.environ | settings))
