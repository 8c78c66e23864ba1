"""One regression's fits, combined over imputations and sites into rows of the result tables."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

import numpy as np

from engine.analysis import meta
from engine.analysis.contract import Fits
from engine.analysis.pooling import Pooled, inference, joint_test, pool
from engine.analysis.regression.fit import Fitter
from engine.analysis.regression.notes import ONLY_IMPUTED, Failures
from engine.arrays import Floats, Mask, Row
from engine.regression.terms import Term
from engine.sample.sample import FEWEST_SUMMARISED

NO_TEST = dict.fromkeys(("statistic", "df1", "df2", "p"), np.nan)


class Combination:
    """A site gives a term only if it can estimate it in every imputation. One model is the case of a single site.

    A common effect combines sites first, since they share their imputation model. Random effects combine imputations
    first, so that the noise of imputing is not taken for differences between sites.
    """

    def __init__(self, fitter: Fitter, fits: Fits, terms: Sequence[Term] = ()) -> None:
        self.design, self.sites, self.fits = fitter.design, fitter.sites, fits
        self.terms = terms or fitter.design.terms
        self.counts_events = fitter.spec.model != "linear"
        self.random = bool(self.sites) and fitter.spec.sites == "random"
        self.count = len(fits["estimate"])
        self.imputations = self.count if fits["imputed"].all() else 0
        self.measured = fits["measured"][0]
        self.estimable: Mask = np.all(fits["failure"] == 0, axis=0)
        self.used = self.estimable & self.measured if self.random else self.estimable
        self.failures = Failures(self.terms, self.sites, fits["failure"], self.used, self.measured)
        self.estimates = np.where(self.used, fits["estimate"], np.nan).swapaxes(0, 1)  # sites × imputations × terms
        self.variances = fits["variance"].swapaxes(0, 1)
        self.df = fits["df"].min(axis=0)

    @cached_property
    def own(self) -> Pooled:
        """Each site's estimates, pooled over imputations: site by site, term by term."""
        estimates, variances = (self.fits[name].reshape(self.count, -1) for name in ("estimate", "variance"))
        return pool(estimates, variances, self.df.repeat(len(self.terms)))

    @cached_property
    def independent(self) -> tuple[Floats, Floats]:
        """Sites × terms: the estimates and variances of sites that measured the variable themselves."""
        shape = self.used.shape
        return np.where(self.measured, self.own.estimate.reshape(shape), np.nan), self.own.se.reshape(shape) ** 2

    @cached_property
    def combined(self) -> tuple[Pooled, Floats]:
        """The result, and each site's share of its weight."""
        if self.random:
            return self._random_effects()
        common = meta.common_effect(self.estimates, self.variances)
        return pool(common.estimate, common.variance, self._df()), common.shares.mean(axis=1)

    def _df(self) -> Floats:
        return np.maximum(np.where(self.used, self.df[:, None], 0).sum(axis=0), 1)

    def _random_effects(self) -> tuple[Pooled, Floats]:
        random = meta.random_effects(*self.independent)
        alone = np.where(self.used, self.own.df.reshape(self.used.shape), 0).sum(axis=0)
        df = np.select([random.sites > 1, random.sites == 1], [random.sites - 1, alone], np.nan)
        pooled = inference(random.estimate, np.sqrt(random.variance), df)
        if self.count > 1:
            each = (np.nan_to_num(self.estimates) * random.shares[:, None]).sum(axis=0)
            between = (each - each[0]).var(axis=0, ddof=1)
            fmi = np.minimum((1 + 1 / self.count) * between / random.variance, 1)
            pooled = pooled.with_imputation_error(fmi, between, self.count)
        return pooled, random.shares

    def size(self) -> Row:
        """The rows and events of the sites that contribute, or of all if none does."""
        sites = self.used.any(axis=1) | ~self.used.any()
        events = float(self.fits["events"][:, sites].sum(axis=1).mean()) if self.counts_events else np.nan
        return {"n": int(self.fits["rows"][0, sites].sum()), "imputations": self.imputations, "events": events}

    def estimate_rows(self) -> list[Row]:
        size = self.size()
        rows = zip(self.terms, self.combined[0].rows(), self.failures.reasons(), strict=True)
        return [{"term": term.name, **row, **size, "reason": reason} for term, row, reason in rows]

    def site_rows(self) -> list[Row]:
        own, shares = self.own.rows(), np.where(self.used, self.combined[1], np.nan)
        counted = self.counts_events & (self.fits["rows"][0] >= FEWEST_SUMMARISED)
        events = np.where(counted, self.fits["events"].mean(axis=0), np.nan)
        rows = []
        for (site, term), row in zip(np.ndindex(self.used.shape), own, strict=True):
            echo = self.estimable[site, term] and not self.used[site, term]
            rows.append(
                {"site": self.sites[site], "term": self.design.names[term]}
                | {name: row[name] for name in ("estimate", "se", "lower", "upper")}
                | {"n": int(self.fits["rows"][0, site]), "events": float(events[site])}
                | {"weight": float(shares[site, term]), "measured": bool(self.measured[site, term])}
                | {"reason": ONLY_IMPUTED if echo else self.failures.reason(site, term)}
            )
        return rows

    def heterogeneity_rows(self) -> list[Row]:
        measures, rows = asdict(meta.heterogeneity(*self.independent)), []
        for term, sites in enumerate(self.used.sum(axis=0).tolist()):
            interval = "Hartung–Knapp" if self.random and sites > 1 else "Wald"
            compared = int((self.estimable & self.measured)[:, term].sum())
            rows.append(
                {"term": self.design.names[term], "sites": sites, "sites_in_all": len(self.sites)}
                | {name: float(values[term]) for name, values in measures.items()}
                | {"interval": interval if sites else "", "sites_compared": compared}
                | {"reason": "" if compared > 1 else "Fewer than two sites have an estimate of their own to compare."}
            )
        return rows

    def test_rows(self) -> list[Row]:
        rows = []
        for k, (name, terms) in enumerate(self.design.tests.items()):
            test, reason = NO_TEST, "Not all of its terms could be estimated."
            if self.used[:, terms].any(axis=0).all():
                covariances = self.fits[f"covariance {k}"].swapaxes(0, 1)
                test = self._random_test(terms, covariances) if self.random else self._common_test(terms, covariances)
                reason = f"Too few sites can estimate all {len(terms)} terms." if self.random else "Its terms overlap."
            rows.append({"term": name, **test, "p_adjusted": np.nan, "reason": reason if np.isnan(test["p"]) else ""})
        return rows

    def _common_test(self, terms: list[int], covariances: Floats) -> Row:
        # Terms in very different units, such as a value and its square, are brought to one scale.
        scale = np.sqrt(np.nanmin(np.where(self.used, self.variances[:, 0], np.nan)[:, terms], axis=0))
        combined = meta.common_vector(self.estimates[..., terms] / scale, covariances / np.outer(scale, scale))
        return joint_test(*combined, float(self._df()[terms].min()))

    def _random_test(self, terms: list[int], covariances: Floats) -> Row:
        if len(terms) == 1:
            row = self.combined[0].rows()[terms[0]]
            return {"statistic": (row["estimate"] / row["se"]) ** 2, "df1": 1, "df2": row["df"], "p": row["p"]}
        sites = self.used[:, terms].all(axis=1)
        if sites.sum() <= len(terms):
            return NO_TEST
        estimates = self.estimates[sites][..., terms]
        distances = estimates - estimates.mean(axis=1, keepdims=True)
        between = distances.mT @ distances / max(self.count - 1, 1)
        total = covariances[sites].mean(axis=1) + (1 + 1 / self.count) * between
        scale = np.sqrt(np.diagonal(total, axis1=1, axis2=2).min(axis=0))
        try:
            return meta.random_test(estimates.mean(axis=1) / scale, total / np.outer(scale, scale))
        except np.linalg.LinAlgError:
            return NO_TEST

    def unvarying_tests(self) -> list[str]:
        """Tests whose terms have no variance between imputations."""
        same = ((self.estimates == self.estimates[:, :1]).all(axis=1) | ~self.used).all(axis=0) & self.used.any(axis=0)
        return [name for name, terms in self.design.tests.items() if self.count > 1 and same[terms].all()]
