"""Why a term, or a site, has no estimate: in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Integers, Mask
from engine.findings import Finding, Key, note, warning
from engine.regression.estimation import Failure
from engine.regression.terms import Term
from engine.wording import listed, quoted

PREDICTORS: Key = ("analysis", "predictors")
SITES: Key = ("analysis", "sites")
FEW_SITES = 5
MANY_SEPARATED = 0.25
ONLY_IMPUTED = "The site never measured it, so this estimate only echoes the other sites and is not combined."

CAUSES = {
    Failure.SEPARATED: "{variable} predicts the outcome perfectly in some rows, as when a group has no events "
    "(separation)",
    Failure.ALIASED: "{variable} cannot be told apart from other terms of the model, or from the site (collinearity)",
    Failure.CONSTANT: "{variable} does not vary",
    Failure.NO_LEVEL: "no row has this level of {variable}",
    Failure.NO_REFERENCE: "no row has the reference level of {variable}",
    Failure.NO_RESIDUALS: "the rows concerned are fitted exactly, which leaves nothing to base a robust error on",
    Failure.UNOBSERVED: "the outcome was never observed together with some of the values of {variable} that are "
    "compared, so imputation alone would decide the result",
    Failure.NO_ROWS: "no row has all the variables of the model",
    Failure.TOO_FEW_ROWS: "there are too few rows for a model with this many terms",
    Failure.NO_EVENTS: "there are no events",
    Failure.ONLY_EVENTS: "everyone has the event",
    Failure.EXACT_FIT: "the outcome does not vary, or follows exactly from the predictors",
    Failure.UNDEFINED_VALUES: "a derived variable could not be computed from the imputed values",
    Failure.NOT_CONVERGED: "the model did not converge",
}
INTERCEPT_CAUSES = {
    Failure.SEPARATED: "it depends on terms that predict the outcome perfectly (separation)",
    Failure.ALIASED: "it depends on terms that cannot be estimated",
    Failure.UNOBSERVED: "it depends on terms that cannot be estimated",
}
ALL_SEPARATED = "the predictors together predict the outcome perfectly (separation), as is common with few events"


@dataclass(frozen=True)
class Failures:
    terms: Sequence[Term]
    sites: Sequence[str]  # empty for one model
    codes: Integers  # imputations × sites × terms
    used: Mask  # sites × terms
    measured: Mask  # likewise

    def cause(self, site: int, term: int) -> str:
        codes = self.codes[:, site, term]
        failure = Failure(int(np.bincount(codes[codes > 0]).argmax()))
        if failure == Failure.SEPARATED and len(self.terms) > 2 and self.codes[codes == failure, site].all():
            return ALL_SEPARATED
        if failure == Failure.NO_ROWS and not self.measured[site].all():
            names = dict.fromkeys(quoted(self.terms[j].variable) for j in np.flatnonzero(~self.measured[site]).tolist())
            # The outcome's absence marks every term.
            if self.measured[site].any():
                return f"there are no values of {listed(names, last='or')}"
        subject = self.terms[term]
        if subject.role == "intercept" and failure in INTERCEPT_CAUSES:
            return INTERCEPT_CAUSES[failure]
        variable = quoted(subject.variable) + (f" within {quoted(subject.by)}" if subject.by else "")
        return CAUSES[failure].format(variable=variable)

    def _how_often(self, site: int, term: int) -> str:
        failed, count = np.count_nonzero(self.codes[:, site, term]), len(self.codes)
        return f"in {failed} of {count} imputations, " if 0 < failed < count else ""

    def reason(self, site: int, term: int) -> str:
        if not self.codes[:, site, term].any():
            return ""
        return _sentence(self._how_often(site, term) + self.cause(site, term))

    def reasons(self) -> list[str]:
        """For each term's combined estimate."""
        return [
            "" if self.used[:, term].any() else _sentence(self._overall(term, counts=True))
            for term in range(len(self.terms))
        ]

    def _overall(self, term: int, counts: bool) -> str:
        if not self.sites:
            often = self._how_often(0, term)
            return (often if counts or not often else "in some imputations, ") + self.cause(0, term)
        failing = np.flatnonzero(self.codes[:, :, term].any(axis=0)).tolist()
        causes = {self.cause(site, term) for site in failing}
        if len(failing) < len(self.sites):
            causes.add("the site never measured it")
        return f"no site can estimate it: {'; or '.join(sorted(causes))}"

    def findings(self, *, full: bool, firth_helps: bool) -> Iterator[Finding]:
        """Unless `full`, the words hold nothing that varies by chance, so that a simulation's repeats are counted."""
        lost: dict[str, list[int]] = {}
        for term in np.flatnonzero(~self.used.any(axis=0)).tolist():
            lost.setdefault(self._overall(term, counts=full), []).append(term)
        for cause, terms in lost.items():
            advice = " Firth’s penalty gives a finite estimate." if firth_helps and "(separation)" in cause else ""
            message = f"There is no estimate for {self._named(terms, 'any term')}, because {cause}.{advice}"
            # The intercepts are seldom of interest, and the summary is kept for what is.
            minor = all(self.terms[term].role in ("intercept", "site") for term in terms)
            yield (note if minor else warning)("not-estimable", message, PREDICTORS)
        if self.sites and not self.used.all():
            yield from self._left_out(full)
            yield from self._selected(firth_helps) if full else ()

    def _selected(self, firth_helps: bool) -> Iterator[Finding]:
        """A site separates when its estimate is extreme, so the sites that remain are no fair sample."""
        separated = ((self.codes == Failure.SEPARATED).any(axis=0) & self.measured).sum(axis=0)
        many = (separated >= MANY_SEPARATED * (separated + self.used.sum(axis=0))) & self.used.any(axis=0)
        if terms := [j for j in np.flatnonzero(many).tolist() if self.terms[j].role != "intercept"]:
            remedy = "Firth’s penalty, or one model for all sites," if firth_helps else "One model for all sites"
            message = (
                f"For {self._named(terms)}, a quarter or more of the sites are left out for separation. Those are the "
                f"sites with the most extreme results, so the combined estimate may be biased. {remedy} keeps them."
            )
            yield warning("sites-separated", message, SITES)

    def _left_out(self, full: bool) -> Iterator[Finding]:
        contributing = self.used.sum(axis=1) > 0
        if full and 0 < contributing.sum() < len(self.sites):
            yield warning(
                "sites-combined", f"The result rests on {contributing.sum()} of {len(self.sites)} sites.", SITES
            )
        absent: dict[str, list[int]] = {}
        for site in np.flatnonzero(~contributing & contributing.any()).tolist():
            causes = Counter(self._why_left_out(site, term) for term in range(len(self.terms)))
            absent.setdefault(causes.most_common(1)[0][0], []).append(site)
        for cause, sites in absent.items():
            for who in self._sites(sites, together=full):
                yield warning("site-left-out", f"{who} left out of the combined estimates: {cause}.", SITES)
        for (cause, lacking), terms in self._gaps(contributing).items():
            for who in self._sites(lacking, together=full):
                message = f"{who} left out of the combined estimate for {self._named(terms)}: {cause}."
                yield note("site-term-left-out", message, SITES)

    def _gaps(self, contributing: Mask) -> dict[tuple[str, tuple[int, ...]], list[int]]:
        """Terms by cause and by the sites that lack them. An intercept that only follows other terms is passed over."""
        sites: dict[tuple[int, str], list[int]] = {}
        lacking = ~self.used & contributing[:, None] & self.used.any(axis=0)
        for term, site in np.argwhere(lacking.T).tolist():
            if self.terms[term].role != "intercept" or lacking[site].sum() == 1:
                sites.setdefault((term, self._why_left_out(site, term)), []).append(site)
        terms: dict[tuple[str, tuple[int, ...]], list[int]] = {}
        for (term, cause), group in sites.items():
            terms.setdefault((cause, tuple(group)), []).append(term)
        return terms

    def _why_left_out(self, site: int, term: int) -> str:
        if not self.codes[:, site, term].any():
            return "it was never measured there, and imputed values would only echo the other sites"
        return ("in some imputations, " if self._how_often(site, term) else "") + self.cause(site, term)

    def _sites(self, sites: Sequence[int], *, together: bool) -> list[str]:
        names = [quoted(self.sites[site]) for site in sites]
        if together and len(names) > 1:
            return [f"Sites {listed(names, most=len(names))} are"]
        return [f"Site {name} is" for name in names]

    def few_sites(self, *, random: bool) -> Iterator[Finding]:
        sites = self.used.sum(axis=0)
        if len(alone := np.flatnonzero(sites == 1).tolist()):
            message = (
                f"For {self._named(alone)}, the result comes from one site alone, and says nothing of how sites differ."
            )
            yield (warning if random or len(self.sites) == 1 else note)("one-site", message, SITES)
        if random and len(few := np.flatnonzero((sites > 1) & (sites < FEW_SITES)).tolist()):
            yield warning(
                "few-sites",
                f"For {self._named(few)}, the result comes from fewer than {FEW_SITES} sites. That is too few to tell "
                "how much sites differ, so the random-effects (Hartung–Knapp) intervals are wide.",
                SITES,
            )

    def _named(self, terms: Sequence[int], everything: str = "every term") -> str:
        if len(terms) == len(self.terms) > 1:
            return everything
        return listed(
            "the intercept" if self.terms[j].role == "intercept" else quoted(self.terms[j].name) for j in terms
        )


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
