"""What the installer leaves to the bundled Python: python setup_steps.py quit|add|remove"""

import ctypes
import sys
import winreg
from contextlib import suppress
from pathlib import Path

import psutil

HOME = Path(__file__).resolve().parents[1]
_ALL_WINDOWS, _SETTING_CHANGED, _UNLESS_HUNG = 0xFFFF, 0x1A, 2


def end_running() -> None:
    """Its files cannot be replaced while it runs. A study is saved at every change."""
    running = [
        process
        for process in psutil.process_iter(["exe"])
        if process.pid != psutil.Process().pid
        and (exe := Path(process.info["exe"] or "")).is_relative_to(HOME)
        and exe.name in ("karar-app.exe", "karar.exe", "python.exe")
    ]
    # The launcher first, or it would report the end of its Python as a failure.
    for process in sorted(running, key=lambda one: one.info["exe"].endswith("python.exe")):
        with suppress(psutil.Error):
            process.kill()
            process.wait(10)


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
