# The one PyInstaller spec for Windows, macOS and Linux. build.py runs it.
import os
import re
import sys
from pathlib import Path

ROOT, WORK = Path(SPECPATH).parent, Path(workpath).resolve().parent
sys.path[:0] = [SPECPATH, str(ROOT)]

from bundled_licences import gather_licences
from icons import write_icon

from engine import __version__

WINDOWS, MAC, LINUX = (sys.platform == name for name in ("win32", "darwin", "linux"))
# What Qt's hooks bring along and a program of plain widgets never loads.
UNUSED = re.compile(
    r"opengl32sw|/translations/|Qt6?(Network|OpenGL|Qml|Quick|Pdf|EglFS|EglFs|VirtualKeyboard|WlShell|Wayland)|wayland"
    r"|/plugins/(tls|networkinformation|generic|egldeviceintegrations|xcbglintegrations)/"
    r"|/imageformats/(?!(lib)?q(svg|ico)\.)|q(eglfs|gtk|linuxfb|minimal|vkkhrdisplay|vnc|direct2d)|/sample_data/"
)
# Windows 10 always uses its own C library.
FROM_WINDOWS = ("ucrtbase", "api-ms-win")
# A Linux desktop's libraries have to match its drivers, fonts and themes, so only those that it may lack are bundled.
NOT_ON_EVERY_DESKTOP = [
    *("libbz2.*", "libcrypto.*", "libssl.*", "libffi.*", "libxkbcommon*"),
    *(f"libxcb-{name}.*" for name in ("cursor", "icccm", "image", "keysyms", "render-util", "shape", "util", "xkb")),
]


def modules(package):
    return [".".join(file.relative_to(ROOT).with_suffix("").parts) for file in (ROOT / package).rglob("[!_]*.py")]


def needed(entries):
    return [entry for entry in entries if not UNUSED.search("/" + entry[0].replace("\\", "/"))]


analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    # Pages and parts of the engine are imported by name, and Matplotlib's writers by a file's suffix.
    hiddenimports=modules("gui/pages") + modules("engine"),
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
    # python-docx reaches its templates through parts/.., so that folder has to exist.
    module_collection_mode={"docx.parts": "pyz+py"},
    excludes=[
        *("dask", "distributed", "setuptools", "pkg_resources", "tkinter", "readline", "sqlite3"),
        *("PIL._avif", "PySide6.QtNetwork"),
    ],
)
analysis.binaries = [entry for entry in needed(analysis.binaries) if not entry[0].startswith(FROM_WINDOWS)]
if LINUX:
    analysis.exclude_system_libraries(NOT_ON_EVERY_DESKTOP)
gather_licences(WORK / "licences", [source for _, source, _ in analysis.binaries])
data = [
    *needed(analysis.datas),
    *Tree(str(ROOT / "resources"), "resources", excludes=["__pycache__", "*.py", "*.R"]),
    *Tree(str(ROOT / "docs"), "resources/manual"),
    *Tree(str(WORK / "licences"), "resources/licences"),
]

options = {"exclude_binaries": True, "upx": False}
if WINDOWS or MAC:
    options["icon"] = str(WORK / ("lacuna.ico" if WINDOWS else "lacuna.icns"))
    write_icon(ROOT / "resources" / "icons" / "lacuna.svg", Path(options["icon"]))
if MAC:
    options["codesign_identity"] = os.environ.get("APPLE_SIGNING_IDENTITY") or None
if WINDOWS:
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")), 0)
    texts = {"ProductName": "Lacuna", "FileDescription": "Lacuna", "ProductVersion": __version__, "FileVersion": __version__}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    kids = [info.StringFileInfo([table]), info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])]
    options["version"] = info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), kids)

archive = PYZ(analysis.pure)
# This hook makes a temporary folder in every process, which a worker that is ended would leave behind.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_mplconfig"]
if LINUX:
    # Between PyInstaller's own hooks and main.py.
    scripts.insert(-1, ("restore_environment", str(Path(SPECPATH, "restore_environment.py")), "PYSOURCE"))
# Workers start the program that started them, so the wizard's workers open no console either.
consoles = {"Lacuna": False, "lacuna-cli": True} if WINDOWS else {"Lacuna": False} if MAC else {"lacuna": True}
programs = [EXE(archive, scripts, name=name, console=console, **options) for name, console in consoles.items()]
folder = COLLECT(*programs, analysis.binaries, data, name="Lacuna", upx=False)

if MAC:
    BUNDLE(
        folder,
        name="Lacuna.app",
        icon=options["icon"],
        bundle_identifier="lacuna.wizard",
        version=__version__,
        info_plist={
            "NSPrincipalClass": "NSApplication",
            "NSHighResolutionCapable": True,
            "LSMinimumSystemVersion": os.environ["MACOSX_DEPLOYMENT_TARGET"],
            "CFBundleVersion": __version__,
            "CFBundleDocumentTypes": [
                {"CFBundleTypeName": name, "CFBundleTypeExtensions": [end], "CFBundleTypeRole": "Editor", "LSHandlerRank": rank}
                for name, end, rank in (("Lacuna results", "lacuna", "Owner"), ("Lacuna study", "toml", "Default"))
            ],
        },
    )
