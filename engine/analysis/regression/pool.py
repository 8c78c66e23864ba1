"""One regression's fits, combined over imputations and sites into rows of the result tables."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from engine.analysis import meta
from engine.analysis.pooling import NO_TEST, Pooled, inference, joint_test, pool
from engine.analysis.regression import messages
from engine.analysis.regression.failures import Failures
from engine.analysis.regression.fit import ModelFits, RegressionFitter
from engine.arrays import Floats, Mask
from engine.sample.sample import FEWEST_SUMMARISED
from engine.tables.common import EstimateRow, JointTest, JointTestRow
from engine.tables.regression import HeterogeneityRow, SiteRow


class PooledRegression:
    """A site gives a term only if it can estimate it in every imputation. One model is the case of a single site.

    A common effect combines sites first, since they share their imputation model. Random effects combine imputations
    first, so that the noise of imputing is not taken for differences between sites.
    """

    def __init__(self, fitter: RegressionFitter, fits: ModelFits, imputed: bool, *, contrasts: bool = False) -> None:
        self.design, self.sites, self.fits = fitter.design, fitter.sites, fits
        self.terms, self.effects, self.measured = fitter.design.terms, fits.terms, fits.measured[0]
        if contrasts and fits.contrasts:
            self.terms, self.effects = [contrast.term for contrast in fitter.contrasts], fits.contrasts
            self.measured = np.column_stack([self.measured[:, each.involved].all(axis=1) for each in fitter.contrasts])
        self.counts_events = fitter.model.family.counts_events
        self.random = bool(self.sites) and fitter.model.spec.sites == "random"
        self.count = len(fits.rows)
        self.imputations = self.count if imputed else 0
        self.estimable: Mask = np.all(self.effects.failure == 0, axis=0)
        self.used = self.estimable & self.measured if self.random else self.estimable
        self.failures = Failures(self.terms, self.sites, self.effects.failure, self.used, self.measured)
        self.estimates = np.where(self.used, self.effects.estimate, np.nan).swapaxes(0, 1)  # sites first
        self.variances = self.effects.variance.swapaxes(0, 1)
        self.df = fits.df.min(axis=0)

    @cached_property
    def own(self) -> Pooled:
        """Each site's estimates, pooled over imputations: site by site, term by term."""
        estimates, variances = (each.reshape(self.count, -1) for each in (self.effects.estimate, self.effects.variance))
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

    def estimate_rows(self) -> list[EstimateRow]:
        """With the rows and events of the sites that contribute, or of all if none does."""
        sites = self.used.any(axis=1) | ~self.used.any()
        n = int(self.fits.rows[0, sites].sum())
        events = float(self.fits.events[:, sites].sum(axis=1).mean()) if self.counts_events else np.nan
        return [
            {"term": term.name, **pooled, "n": n, "imputations": self.imputations, "events": events, "reason": reason}
            for term, pooled, reason in zip(self.terms, self.combined[0].rows(), self.failures.reasons(), strict=True)
        ]

    def site_rows(self) -> list[SiteRow]:
        shares = np.where(self.used, self.combined[1], np.nan)
        counted = self.counts_events & (self.fits.rows[0] >= FEWEST_SUMMARISED)
        events = np.where(counted, self.fits.events.mean(axis=0), np.nan)
        echoes = self.estimable & ~self.used
        return [
            SiteRow(
                site=self.sites[site],
                term=self.terms[term].name,
                estimate=own["estimate"],
                se=own["se"],
                lower=own["lower"],
                upper=own["upper"],
                n=int(self.fits.rows[0, site]),
                events=float(events[site]),
                weight=float(shares[site, term]),
                measured=bool(self.measured[site, term]),
                reason=messages.ONLY_IMPUTED if echoes[site, term] else self.failures.reason(site, term),
            )
            for (site, term), own in zip(np.ndindex(self.used.shape), self.own.rows(), strict=True)
        ]

    def heterogeneity_rows(self) -> Iterator[HeterogeneityRow]:
        measures = meta.heterogeneity(*self.independent)
        for term, sites in enumerate(self.used.sum(axis=0).tolist()):
            interval = "Hartung–Knapp" if self.random and sites > 1 else "Wald"
            compared = int((self.estimable & self.measured)[:, term].sum())
            yield HeterogeneityRow(
                term=self.terms[term].name,
                sites=sites,
                sites_in_all=len(self.sites),
                q=float(measures.q[term]),
                p=float(measures.p[term]),
                i2=float(measures.i2[term]),
                tau2=float(measures.tau2[term]),
                interval=interval if sites else "",
                sites_compared=compared,
                reason="" if compared > 1 else messages.NOTHING_TO_COMPARE,
            )

    def test_rows(self) -> Iterator[JointTestRow]:
        for tested, joint in zip(self.design.tests, self.fits.tests, strict=True):
            terms, test, reason = tested.terms, NO_TEST, messages.TERMS_LACKING
            if self.used[:, terms].any(axis=0).all():
                estimates = np.where(self.used[:, terms], joint.estimate, np.nan).swapaxes(0, 1)
                combine = self._random_test if self.random else self._common_test
                test = combine(terms, estimates, joint.covariance.swapaxes(0, 1))
                reason = messages.TOO_FEW_SITES.format(count=len(terms)) if self.random else messages.TERMS_OVERLAP
            yield {
                "term": tested.name,
                **test,
                "p_adjusted": np.nan,
                "variable": tested.variable,
                "by": tested.by,
                "part": tested.part,
                "reason": reason if np.isnan(test["p"]) else "",
            }

    def _common_test(self, terms: list[int], estimates: Floats, covariances: Floats) -> JointTest:
        # Terms of very different precision are brought to one scale.
        variances = np.where(self.used[:, terms], np.diagonal(covariances[:, 0], axis1=1, axis2=2), np.nan)
        scale = np.sqrt(np.nanmin(variances, axis=0))
        combined = meta.common_vector(estimates / scale, covariances / np.outer(scale, scale))
        return joint_test(*combined, float(self._df()[terms].min()))

    def _random_test(self, terms: list[int], estimates: Floats, covariances: Floats) -> JointTest:
        if len(terms) == 1:
            row = self.combined[0].rows()[terms[0]]
            return {"statistic": (row["estimate"] / row["se"]) ** 2, "df1": 1, "df2": row["df"], "p": row["p"]}
        sites = self.used[:, terms].all(axis=1)
        if sites.sum() <= len(terms):
            return NO_TEST
        estimates = estimates[sites]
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
        return [test.name for test in self.design.tests if self.count > 1 and same[test.terms].all()]
