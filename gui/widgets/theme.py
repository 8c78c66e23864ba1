"""Colours, type and icons, in a light and a dark theme."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from resources import FOLDER


@dataclass(frozen=True)
class Colours:
    """By default, those of the light theme."""

    window: str = "#f5f7f9"
    surface: str = "#ffffff"
    side: str = "#e9eef2"
    stripe: str = "#f6f8fa"
    line: str = "#dce2e8"
    edge: str = "#a9b4bf"
    text: str = "#1b2631"
    muted: str = "#566472"
    faint: str = "#98a3ae"
    accent: str = "#0f6c8c"
    on_accent: str = "#ffffff"
    tint: str = "#dcedf4"
    attention: str = "#9a5b00"
    attention_tint: str = "#fdf3dd"


LIGHT = Colours()
DARK = Colours(
    window="#1a1f25",
    surface="#232a32",
    side="#14181d",
    stripe="#28303a",
    line="#343e49",
    edge="#5a6775",
    text="#e6ebf0",
    muted="#a2afbc",
    faint="#66727f",
    accent="#5cb8d9",
    on_accent="#0c1a21",
    tint="#1f3c49",
    attention="#edb75c",
    attention_tint="#3a3020",
)
THEMES = {"system": "The system’s theme", "light": "Light theme", "dark": "Dark theme"}


def colours() -> Colours:
    """For widgets that paint themselves. Ask at each painting, since the theme can change."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def icon(name: str) -> QIcon:
    return QIcon(str(FOLDER / "icons" / f"{name}.svg"))


def apply_theme(theme: str = "system") -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if theme == "dark" or (theme == "system" and system_is_dark) else LIGHT
    font = application.font()
    font.setPointSizeF(size := max(font.pointSizeF(), 10))
    sheet = Template((FOLDER / "style.qss").read_text(encoding="utf-8")).substitute(
        asdict(chosen),
        icons=(FOLDER / "icons").as_posix(),
        shade="dark" if chosen is DARK else "light",
        heading_size=f"{size * 1.15:.0f}pt",
        title_size=f"{size * 1.7:.0f}pt",
    )
    if sheet != application.styleSheet():
        if not application.styleSheet():
            application.setStyle("Fusion")
            application.setFont(font)  # a rule for every widget in the sheet makes pages a third slower to build
        application.setPalette(_palette(chosen))
        application.setStyleSheet(sheet)


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    for colour, roles in (
        (chosen.surface, (role.Base, role.ToolTipBase)),
        (chosen.stripe, (role.AlternateBase,)),
        (chosen.text, texts),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.tint, (role.Highlight,)),
        (chosen.accent, (role.Link, role.LinkVisited, role.Accent)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    return palette
