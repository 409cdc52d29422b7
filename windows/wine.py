"""A Windows of its own for each job, with a Turkish user and locale."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build" / "windows"
BUNDLE, CONDA = BUILD / "karar", BUILD / "conda"
USER = "Şule Işık"
# As in launcher.c.
KERNELS = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": "+avx2"}

# Wine 8 lacks the library from which Rust's extensions draw random numbers.
_RANDOM = """#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
    return RtlGenRandom(data, size);
}"""


def run(*command, **options):
    return subprocess.run([*map(str, command)], check=True, **options)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """What Wine lacks goes into its own folders, so the release holds none of it."""

    def __init__(self, name):
        self.prefix, locales = BUILD / name, BUILD / "locales"
        self.home = self.prefix / "drive_c" / "users" / USER
        own = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS", "PYTHON"))}
        self.environment = own | {
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            # Its C runtime lacks functions that NumPy calls, and so does its WMI for Python.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;_wmi.pyd,mscoree,mshtml,winemenubuilder.exe=d",
            "USER": USER,
            "HOME": str(self.prefix),
            "LOCPATH": str(locales),
            "LC_ALL": "tr_TR.UTF-8",
        }
        shutil.rmtree(self.prefix, ignore_errors=True)
        self.prefix.mkdir(parents=True)
        locales.mkdir(exist_ok=True)
        run("localedef", "-i", "tr_TR", "-f", "UTF-8", locales / "tr_TR.UTF-8")
        self.run("winecfg", "-v", "win10")
        self.stop()
        system = self.prefix / "drive_c" / "windows" / "system32"
        shutil.copy(CONDA / "ucrtbase.dll", system)
        library = ("-o", system / "bcryptprimitives.dll", "-ladvapi32")
        run("x86_64-w64-mingw32-gcc", "-shared", "-x", "c", "-", *library, input=_RANDOM.encode())

    def start(self, *command, cwd=None, **variables):
        """Python under Wine cannot start on every kind of standard stream; pipes always work."""
        return subprocess.Popen(
            ["wine", *map(str, command)],
            env=self.environment | variables,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, *command, **variables):
        process = self.start(*command, **variables)
        output = process.communicate()[0]
        if process.returncode:
            raise SystemExit(f"{command} ended with {process.returncode}:\n{output}")
        return output

    def stop(self):
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=self.environment, check=False)
