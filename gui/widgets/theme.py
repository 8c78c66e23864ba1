"""Colours, type and icons, in a light and a dark theme."""

from string import Template
from types import SimpleNamespace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from resources import FOLDER

COLOURS = {  # in the light theme, and in the dark one
    "window": ("#f5f7f9", "#1a1f25"),
    "surface": ("#ffffff", "#232a32"),
    "side": ("#e9eef2", "#14181d"),
    "stripe": ("#f6f8fa", "#28303a"),
    "line": ("#dce2e8", "#343e49"),
    "edge": ("#a9b4bf", "#5a6775"),
    "text": ("#1b2631", "#e6ebf0"),
    "muted": ("#566472", "#a2afbc"),
    "faint": ("#98a3ae", "#66727f"),
    "accent": ("#0f6c8c", "#5cb8d9"),
    "on_accent": ("#ffffff", "#0c1a21"),
    "tint": ("#dcedf4", "#1f3c49"),
    "attention": ("#9a5b00", "#edb75c"),
    "attention_tint": ("#fdf3dd", "#3a3020"),
}
LIGHT = SimpleNamespace(**{name: light for name, (light, _) in COLOURS.items()})
DARK = SimpleNamespace(**{name: dark for name, (_, dark) in COLOURS.items()})
THEMES = {"system": "The system’s theme", "light": "Light theme", "dark": "Dark theme"}


def colours() -> SimpleNamespace:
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
        vars(chosen),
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


def _palette(chosen: SimpleNamespace) -> QPalette:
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
