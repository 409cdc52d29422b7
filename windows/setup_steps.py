"""What the installer leaves to the bundled Python: python setup_steps.py quit|add|remove"""

import ctypes
import os
import sys
import winreg
from contextlib import suppress
from pathlib import Path

import psutil

HOME = Path(__file__).absolute().parents[1]
_ALL_WINDOWS, _SETTING_CHANGED, _UNLESS_HUNG = 0xFFFF, 0x1A, 2
_TERMINATE, _QUERY, _SYNCHRONIZE = 0x1, 0x1000, 0x100000
_kernel = ctypes.windll.kernel32


def end_running() -> None:
    """Its files cannot be replaced while it runs. A study is saved at every change."""
    images = {pid: _image(pid) for pid in psutil.pids() if pid != os.getpid()}
    # The launchers first, or they would report the end of their Python as a failure.
    for program in ("karar-app.exe", "bin/karar.exe", "python/python.exe"):
        for pid in (pid for pid, image in images.items() if image == HOME / program):
            handle = _kernel.OpenProcess(_TERMINATE | _SYNCHRONIZE, False, pid)
            _kernel.TerminateProcess(handle, 1)
            _kernel.WaitForSingleObject(handle, 10_000)


def _image(pid: int) -> Path:
    """psutil asks by an undocumented call, which fails for some processes."""
    name, size = ctypes.create_unicode_buffer(32_768), ctypes.c_ulong(32_768)
    handle = _kernel.OpenProcess(_QUERY, False, pid)
    _kernel.QueryFullProcessImageNameW(handle, 0, name, ctypes.byref(size))
    _kernel.CloseHandle(handle)
    return Path(name.value)


def set_path(is_wanted: bool) -> None:
    """NSIS would cut a PATH of over 1,024 characters short."""
    own = str(HOME / "bin")
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        path, kind = "", winreg.REG_EXPAND_SZ
        with suppress(FileNotFoundError):
            path, kind = winreg.QueryValueEx(key, "Path")
        others = [folder for folder in path.split(";") if folder and folder.lower() != own.lower()]
        winreg.SetValueEx(key, "Path", 0, kind, ";".join(others + [own] * is_wanted))
    ctypes.windll.user32.SendMessageTimeoutW(
        _ALL_WINDOWS, _SETTING_CHANGED, 0, "Environment", _UNLESS_HUNG, 2000, None
    )


if __name__ == "__main__":
    end_running() if sys.argv[1] == "quit" else set_path(sys.argv[1] == "add")
