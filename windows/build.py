"""Build dist/karar-VERSION-setup.exe and dist/karar-VERSION-windows.zip, on Linux."""

import json
import shutil
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from wine import BUILD, BUNDLE, CONDA, KERNELS, ROOT, Wine, run, windows_path

from karar.version import __version__

HERE, DIST = Path(__file__).parent, ROOT / "dist"
PYTHON, LICENCES = BUNDLE / "python", BUNDLE / "licences"
PACKAGES = PYTHON / "packages"
INSTALLER = DIST / f"karar-{__version__}-setup.exe"
PYTHON_VERSION = "3.12"
TOOLS = ("micromamba", "makensis", "wine", "x86_64-w64-mingw32-gcc", "localedef")

# Of conda-forge's Python. Windows 10 has the C runtime itself.
RUNTIME = [
    *(
        "python.exe",
        "python3*.dll",
        "zlib.dll",
        "vcruntime140*.dll",
        "msvcp140.dll",
        "vcomp140.dll",
    ),
    *(f"Library/bin/{name}*.dll" for name in ("ffi", "libbz2", "libcrypto", "libexpat", "liblzma")),
    *("Library/bin/libssl*.dll", "Library/bin/sqlite3.dll"),
]
UNSHIPPED_CONDA = {"pip", "setuptools", "wheel", "packaging", "tk", "ucrt", "ca-certificates"}
NEVER_IMPORTED = [
    *(f"Lib/{name}" for name in ("site-packages", "test", "idlelib", "tkinter", "turtle*")),
    *(f"Lib/{name}" for name in ("ensurepip", "venv", "lib2to3", "pydoc_data", "msilib")),
    *(f"DLLs/{name}" for name in ("_test*", "_ctypes_test*", "_tkinter*", "xx*", "_msi*")),
    *(
        f"**/*.{ending}"
        for ending in ("pyi", "pyx", "pxd", "pxi", "tp", "lib", "a", "c", "h", "cpp")
    ),
    *("**/__pycache__", "packages/**/tests", "packages/bin", "packages/share", "packages/.lock"),
    *(f"packages/numpy/{name}" for name in ("_core/include", "_core/lib", "random/_examples")),
    "packages/matplotlib/mpl-data/sample_data",
    "packages/matplotlib/backends/web_backend",
    "packages/PIL/_avif*",
    "packages/*.dist-info/RECORD",
    "packages/*.dist-info/direct_url.json",
]
LOCALES = {"root", "en", "en_US", "en_US_POSIX", "tr", "tr_TR"}
BLUE = "#0067a1"


def uv(*arguments):
    run(sys.executable, "-m", "uv", *arguments, "--quiet", "--python", sys.executable)


def install_wheels(target, *requirements):
    platform = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION)
    uv("pip", "install", "--target", target, "--link-mode", "copy", *platform, *requirements)


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def assemble():
    if not CONDA.exists():
        where = ("--prefix", CONDA, "--platform", "win-64", "-c", "conda-forge")
        run("micromamba", "create", "--quiet", "--yes", *where, f"python={PYTHON_VERSION}")
    for folder in ("Lib", "DLLs"):
        shutil.copytree(CONDA / folder, PYTHON / folder)
    for file in (file for pattern in RUNTIME for file in CONDA.glob(pattern)):
        shutil.copy(file, PYTHON)
    # With this file, Python ignores the registry, its variables and the user's own packages.
    (PYTHON / "python._pth").write_text("Lib\nDLLs\npackages\n")
    shutil.copy(HERE / "setup_steps.py", PYTHON)
    uv("build", "--wheel", "--clear", "-o", BUILD / "wheel", ROOT)
    install_wheels(PACKAGES, "--only-binary", ":all:", *(BUILD / "wheel").glob("*.whl"))


def copy_licences():
    def keep(package, files):
        if not (files := [file for file in files if file.is_file()]):
            raise SystemExit(f"No licence was found for {package}.")
        (LICENCES / package).mkdir(parents=True)
        for number, file in enumerate(files):
            name = (
                f"{number}-{file.name}" if (LICENCES / package / file.name).exists() else file.name
            )
            shutil.copy(file, LICENCES / package / name)

    for record in CONDA.glob("conda-meta/*.json"):
        about = json.loads(record.read_bytes())
        found = list(Path(about["extracted_package_dir"]).glob("info/licenses/**/*"))
        if about["name"] not in UNSHIPPED_CONDA and any(".dll" in f for f in about["files"]):
            # SQLite is in the public domain, and has no licence.
            keep(f"{about['name']}-{about['version']}", found) if found else None
    words = ("licen", "copying", "notice", "authors")
    for package in metadata.distributions(path=[str(PACKAGES)]):
        files = [PACKAGES / f for f in package.files if any(w in str(f).lower() for w in words)]
        files = [file for file in files if file.suffix != ".py"]
        described = [PACKAGES / f for f in package.files if f.name == "METADATA"]
        keep(f"{package.name}-{package.version}", files or described)


def prune():
    unused = [path for pattern in NEVER_IMPORTED for path in PYTHON.glob(pattern)]
    unused += [f for f in PACKAGES.glob("babel/locale-data/*.dat") if f.stem not in LOCALES]
    for path in {*unused} - {*PACKAGES.glob("karar/**/*.pyi")}:  # It lists karar's public names.
        remove(path)


def draw_icon():
    """The app's own, which is an S-curve on blue."""
    icon = Image.new("RGBA", (1024, 1024))
    pen = ImageDraw.Draw(icon)
    pen.rounded_rectangle((0, 0, 1023, 1023), 224, BLUE)
    t = np.linspace(0, 1, 400)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    for centre in bezier @ (32 * np.array([[5, 24], [17, 24], [15, 8], [27, 8]])):
        pen.circle(tuple(centre), 54, "white")
    icon.save(BUILD / "karar.ico", sizes=[(size, size) for size in (16, 24, 32, 48, 256)])
    panel, small = Image.new("RGB", (328, 628), BLUE), icon.resize((256, 256), Image.LANCZOS)
    panel.paste(small, (36, 120), small)
    panel.save(BUILD / "panel.bmp")


def compile_launchers():
    resources = BUILD / "launcher.o"
    run("x86_64-w64-mingw32-windres", "-I", BUILD, "-I", HERE, HERE / "launcher.rc", resources)
    (BUNDLE / "bin").mkdir()
    for name, options in (("karar-app.exe", ["-DWINDOWED", "-mwindows"]), ("bin/karar.exe", [])):
        sources = (HERE / "launcher.c", resources, "-o", BUNDLE / name)
        run("x86_64-w64-mingw32-gcc", "-Os", "-s", "-Wall", "-municode", *options, *sources)


def warm():
    """Bytecode, kernels and Matplotlib's list of fonts, so that a user's machine makes none."""
    wine, python = Wine("wine-build"), PYTHON / "python.exe"
    fonts = {"MPLCONFIGDIR": windows_path(PYTHON / "matplotlib"), "MPL_IGNORE_SYSTEM_FONTS": "1"}
    try:
        # An installer keeps no exact times, so the bytecode must not depend on them.
        options = ("-q", "-f", "-j0", "--invalidation-mode", "unchecked-hash")
        home = windows_path(PYTHON)
        wine.run(python, "-B", "-m", "compileall", *options, "-s", home, home)
        print(wine.run(python, windows_path(HERE / "warm.py"), **KERNELS, **fonts), end="")
    finally:
        wine.stop()


def pack():
    DIST.mkdir(exist_ok=True)
    files = sorted(file for file in BUNDLE.rglob("*") if file.is_file())
    size = sum(file.stat().st_size for file in files)
    portable = DIST / f"karar-{__version__}-windows.zip"
    with zipfile.ZipFile(portable, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, file.relative_to(BUILD))
    values = {"VERSION": __version__, "BUNDLE": BUNDLE, "SIZE": size // 1024, "OUTPUT": INSTALLER}
    values |= {"ICON": BUILD / "karar.ico", "PANEL": BUILD / "panel.bmp"}
    defined = (f"-D{name}={value}" for name, value in values.items())
    run("makensis", "-V2", "-INPUTCHARSET", "UTF8", *defined, HERE / "installer.nsi")
    for made in (INSTALLER, portable):
        print(f"{made.relative_to(ROOT)}: {made.stat().st_size / 1e6:.0f} MB")
    print(f"Unpacked: {size / 1e6:.0f} MB in {len(files):,} files")


if __name__ == "__main__":
    if lacking := [tool for tool in TOOLS if not shutil.which(tool)]:
        raise SystemExit(f"Install {', '.join(lacking)}: see docs/reference/platforms.md.")
    remove(BUNDLE)
    for step in (assemble, copy_licences, prune, draw_icon, compile_launchers, warm, pack):
        step()
