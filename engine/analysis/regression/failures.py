"""Why a term, or a site, has no estimate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analysis.regression import messages
from engine.arrays import Integers, Mask
from engine.findings import Argument, Finding, Key, Message, Weight, Wording, named
from engine.regression.estimation import Failure
from engine.regression.terms import Term
from engine.tables.common import WordedReason
from engine.wording import listed, quoted

PREDICTORS: Key = ("analysis", "predictors")
SITES: Key = ("analysis", "sites")
FEW_SITES = 5
MANY_SEPARATED = 0.25


@dataclass(frozen=True)
class Cause:
    """A clause, as a template and its arguments. Terms and sites with equal causes share a finding."""

    template: str
    arguments: frozenset[tuple[str, Argument]] = frozenset()
    separation: bool = False

    def after(self, opening: str, **arguments: Argument) -> "Cause":
        return Cause(opening + self.template, self.arguments.union(arguments.items()), self.separation)

    def sentence(self) -> str:
        return WordedReason.of(Wording(f"{self.template[0].upper()}{self.template[1:]}.", dict(self.arguments)))


@dataclass(frozen=True)
class Failures:
    terms: Sequence[Term]
    sites: Sequence[str]  # empty for one model
    codes: Integers  # imputations × sites × terms
    used: Mask  # sites × terms
    measured: Mask  # likewise

    def reason(self, site: int, term: int) -> str:
        return self._cause(site, term, counts=True).sentence() if self.codes[:, site, term].any() else ""

    def reasons(self) -> list[str]:
        """For each term's combined estimate."""
        used = self.used.sum(axis=0)
        return ["" if used[term] else self._overall(term, counts=True).sentence() for term in range(len(self.terms))]

    def _cause(self, site: int, term: int, *, counts: bool) -> Cause:
        """With how often it was met, unless always."""
        cause, failed = self._commonest(site, term), int(np.count_nonzero(self.codes[:, site, term]))
        if failed == len(self.codes):
            return cause
        if counts:
            return cause.after(messages.IN_SO_MANY, failed=failed, imputations=len(self.codes))
        return cause.after(messages.IN_SOME)

    def _commonest(self, site: int, term: int) -> Cause:
        codes, subject = self.codes[:, site, term], self.terms[term]
        failure = Failure(int(np.bincount(codes[codes > 0]).argmax()))
        separation = failure == Failure.SEPARATED
        if separation and len(self.terms) > 2 and self.codes[codes == failure, site].all():
            return Cause(messages.ALL_SEPARATED, separation=True)
        # The outcome's absence marks every term.
        if failure == Failure.NO_ROWS and self.measured[site].any() and not self.measured[site].all():
            return self._absent(site)
        if subject.role == "intercept" and failure in messages.INTERCEPT_CAUSES:
            return Cause(messages.INTERCEPT_CAUSES[failure], separation=separation)
        if failure >= Failure.NO_ROWS or failure == Failure.NO_RESIDUALS:
            return Cause(messages.CAUSES[failure])
        who = "{variable}"
        if subject.by:
            who += " within {by}" if subject.by_level else " with {by}"
        arguments = {"variable": named(subject.variable), "by": named(subject.by)}
        return Cause(messages.CAUSES[failure].format(variable=who), frozenset(arguments.items()), separation)

    def _absent(self, site: int) -> Cause:
        lacking = np.flatnonzero(~self.measured[site]).tolist()
        # An interaction is also marked by the absence of the other variable.
        terms = [self.terms[j] for j in lacking if self.terms[j].role != "interaction"]
        names = named(*dict.fromkeys(term.variable for term in terms), last="or")
        place = "_".join(["absent", *map(str, lacking)])  # sites that lack different things can share a sentence
        return Cause(messages.NO_VALUES.format(absent=f"{{{place}}}"), frozenset({(place, names)}))

    def _overall(self, term: int, counts: bool) -> Cause:
        if not self.sites:
            return self._cause(0, term, counts=counts)
        failing = np.flatnonzero(self.codes[:, :, term].any(axis=0)).tolist()
        causes = {self._commonest(site, term) for site in failing}
        if len(failing) < len(self.sites):
            causes.add(Cause(messages.NEVER_MEASURED))
        return Cause(
            messages.NO_SITE + "; or ".join(sorted(cause.template for cause in causes)),
            frozenset().union(*(cause.arguments for cause in causes)),
            any(cause.separation for cause in causes),
        )

    def findings(self, *, full: bool, firth_helps: bool) -> Iterator[Finding]:
        """Unless `full`, the words hold nothing that varies by chance, so that a simulation's repeats are counted."""
        lost: dict[Cause, list[int]] = {}
        for term in np.flatnonzero(~self.used.any(axis=0)).tolist():
            lost.setdefault(self._overall(term, counts=full), []).append(term)
        for cause, terms in lost.items():
            advice = messages.FIRTH_HELPS if firth_helps and cause.separation else ""
            finding = self._said(messages.NOT_ESTIMABLE, PREDICTORS, terms, cause, "any term", advice=advice)
            # The intercepts are seldom of interest, and the summary is kept for what is.
            minor = all(self.terms[term].role in ("intercept", "site") for term in terms)
            yield replace(finding, weight=Weight.NOTE) if minor else finding
        if self.sites and not self.used.all():
            yield from self._left_out(full)
            yield from self._selected(firth_helps) if full else ()

    def _selected(self, firth_helps: bool) -> Iterator[Finding]:
        """A site separates when its estimate is extreme, so the sites that remain are no fair sample."""
        separated = ((self.codes == Failure.SEPARATED).any(axis=0) & self.measured).sum(axis=0)
        many = (separated >= MANY_SEPARATED * (separated + self.used.sum(axis=0))) & self.used.any(axis=0)
        if terms := [j for j in np.flatnonzero(many).tolist() if self.terms[j].role != "intercept"]:
            remedy = messages.FIRTH_OR_ONE_MODEL if firth_helps else messages.ONE_MODEL
            yield self._said(messages.SITES_SEPARATED, SITES, terms, remedy=remedy)

    def _left_out(self, full: bool) -> Iterator[Finding]:
        contributing = self.used.sum(axis=1) > 0
        if full and 0 < contributing.sum() < len(self.sites):
            yield messages.SITES_COMBINED(SITES, used=int(contributing.sum()), sites=len(self.sites))
        absent: dict[Cause, list[int]] = {}
        for site in np.flatnonzero(~contributing & contributing.any()).tolist():
            causes = Counter(self._why_left_out(site, term) for term in range(len(self.terms)))
            absent.setdefault(causes.most_common(1)[0][0], []).append(site)
        for cause, sites in absent.items():
            for who in self._sites(sites, together=full):
                yield self._said(messages.SITE_LEFT_OUT, SITES, (), cause, sites=who)
        for (cause, lacking), terms in self._gaps(contributing).items():
            for who in self._sites(lacking, together=full):
                yield self._said(messages.SITE_TERM_LEFT_OUT, SITES, terms, cause, sites=who)

    def _gaps(self, contributing: Mask) -> dict[tuple[Cause, tuple[int, ...]], list[int]]:
        """Terms by cause and by the sites that lack them. An intercept that only follows other terms is passed over."""
        sites: dict[tuple[int, Cause], list[int]] = {}
        lacking = ~self.used & contributing[:, None] & self.used.any(axis=0)
        for term, site in np.argwhere(lacking.T).tolist():
            if self.terms[term].role != "intercept" or lacking[site].sum() == 1:
                sites.setdefault((term, self._why_left_out(site, term)), []).append(site)
        terms: dict[tuple[Cause, tuple[int, ...]], list[int]] = {}
        for (term, cause), group in sites.items():
            terms.setdefault((cause, tuple(group)), []).append(term)
        return terms

    def _why_left_out(self, site: int, term: int) -> Cause:
        return self._cause(site, term, counts=False) if self.codes[:, site, term].any() else Cause(messages.ONLY_ECHOES)

    def _sites(self, sites: Sequence[int], *, together: bool) -> list[str]:
        names = [quoted(self.sites[site]) for site in sites]
        if together and len(names) > 1:
            return [f"Sites {listed(names, most=len(names))} are"]
        return [f"Site {name} is" for name in names]

    def few_sites(self, *, random: bool) -> Iterator[Finding]:
        sites = self.used.sum(axis=0)
        if alone := np.flatnonzero(sites == 1).tolist():
            finding = self._said(messages.ONE_SITE, SITES, alone)
            yield finding if random or len(self.sites) == 1 else replace(finding, weight=Weight.NOTE)
        if random and (few := np.flatnonzero((sites > 1) & (sites < FEW_SITES)).tolist()):
            yield self._said(messages.FEW_SITES, SITES, few, few=FEW_SITES)

    def _said(
        self,
        message: Message,
        key: Key,
        terms: Sequence[int],
        cause: Cause | None = None,
        everything: str = "every term",
        **arguments: Argument,
    ) -> Finding:
        names = [self.terms[j].name for j in terms if self.terms[j].role != "intercept"]
        if len(terms) == len(self.terms) > 1:
            which = everything
        elif len(names) < len(terms):
            which = ("the intercept", "the intercept and {terms}", "the intercept, {terms}")[min(len(names), 2)]
        else:
            which = "{terms}"
        template = message.template.replace("{which}", which)
        if cause:
            template, arguments = template.replace("{cause}", cause.template), arguments | dict(cause.arguments)
        return replace(message, template=template)(key, (), 1, terms=named(*names), **arguments)
