"""What the run is doing, how long it has left, and Cancel."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar

from engine.wording import counted
from gui.forms.live import named
from gui.pages.page import Page
from gui.widgets.layout import Card, button, column, label, row

STEPS = 1000


class RunPage(Page):
    title = "Running the study"

    def build(self) -> None:
        self.doing, self.time_left = label(role="heading"), label(role="help")
        self.bar = named(QProgressBar(textVisible=False, maximum=STEPS), "Progress")
        self.cancel = button("Cancel", self.project.run.cancel)
        card = Card().holding(self.doing, self.bar, row(self.time_left, self.cancel, shares=(1,)))
        card.body.setContentsMargins(24, 22, 24, 20)
        card.body.setSpacing(14)
        self.body.addLayout(column(card, None))
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self.update_if_shown)

    def forward(self) -> tuple[str, str | None]:
        return ("Next", None) if self.project.run.active else ("Run again", "run")

    def refresh(self) -> None:
        run = self.project.run
        self.bar.setVisible(run.active)
        self.cancel.setVisible(run.active)
        self.cancel.setEnabled(not run.cancelled)
        if run.active:
            self._timer.start()
            self._show_progress()
            return
        self._timer.stop()
        self.heading.setText("The run did not finish")
        self.introduction.setText("Your settings are as you left them, and so are any earlier results.")
        self.doing.setText("It could not go on" if run.failure else "You cancelled it")
        self.time_left.setText(run.failure or "Run it again unchanged, and a long run picks up where it stopped.")

    def _show_progress(self) -> None:
        run, progress = self.project.run, self.project.run.progress
        self.heading.setText(self.title)
        self.introduction.setText("You can look at the other steps meanwhile.")
        self.doing.setText("Stopping…" if run.cancelled else progress.doing if progress else "Starting…")
        fraction = progress.fraction if progress else 0
        self.bar.setValue(round(STEPS * fraction))
        left = progress.seconds_left if progress else None
        self.time_left.setText(f"{fraction:.0%} done" + ("" if left is None else f", {roughly(left)} left"))


def roughly(seconds: float) -> str:
    """No more exact than an estimate deserves."""
    if seconds < 7.5:
        return "a few seconds"
    if seconds < 52.5:
        return f"about {5 * round(seconds / 5)} seconds"
    if seconds < 90 * 60:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {counted(round(seconds / 3600), 'hour')}"
