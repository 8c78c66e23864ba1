"""The literature that the methods text cites, by author and year."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Publication:
    short: str
    full: str


def _work(short: str, authors: str, title: str, source: str) -> Publication:
    return Publication(short, f"{authors}. {title}. {source}.")


# fmt: off
WORKS = {
    "barnard1999": _work("Barnard and Rubin 1999", "Barnard J, Rubin DB",
        "Small-sample degrees of freedom with multiple imputation", "Biometrika 1999;86:948–955"),
    "bartlett2015": _work("Bartlett et al. 2015", "Bartlett JW, Seaman SR, White IR, Carpenter JR",
        "Multiple imputation of covariates by fully conditional specification: accommodating the substantive model",
        "Stat Methods Med Res 2015;24:462–487"),
    "benjamini1995": _work("Benjamini and Hochberg 1995", "Benjamini Y, Hochberg Y",
        "Controlling the false discovery rate: a practical and powerful approach to multiple testing",
        "J R Stat Soc B 1995;57:289–300"),
    "bernaards2007": _work("Bernaards et al. 2007", "Bernaards CA, Belin TR, Schafer JL",
        "Robustness of a multivariate normal approximation for imputation of incomplete binary data",
        "Stat Med 2007;26:1368–1382"),
    "burgess2013": _work("Burgess et al. 2013", "Burgess S, White IR, Resche-Rigon M, Wood AM",
        "Combining multiple imputation and meta-analysis with individual participant data",
        "Stat Med 2013;32:4499–4514"),
    "chen2012": _work("Chen et al. 2012", "Chen H, Manning AK, Dupuis J",
        "A method of moments estimator for random effect multivariate meta-analysis", "Biometrics 2012;68:1278–1284"),
    "delong1988": _work("DeLong et al. 1988", "DeLong ER, DeLong DM, Clarke-Pearson DL",
        "Comparing the areas under two or more correlated receiver operating characteristic curves: "
        "a nonparametric approach", "Biometrics 1988;44:837–845"),
    "efron1977": _work("Efron 1977", "Efron B",
        "The efficiency of Cox’s likelihood function for censored data", "J Am Stat Assoc 1977;72:557–565"),
    "firth1993": _work("Firth 1993", "Firth D",
        "Bias reduction of maximum likelihood estimates", "Biometrika 1993;80:27–38"),
    "gelman1992": _work("Gelman and Rubin 1992", "Gelman A, Rubin DB",
        "Inference from iterative simulation using multiple sequences", "Stat Sci 1992;7:457–472"),
    "gower1971": _work("Gower 1971", "Gower JC",
        "A general coefficient of similarity and some of its properties", "Biometrics 1971;27:857–871"),
    "hartung2001": _work("Hartung and Knapp 2001", "Hartung J, Knapp G",
        "A refined method for the meta-analysis of controlled clinical trials with binary outcome",
        "Stat Med 2001;20:3875–3889"),
    "higgins2002": _work("Higgins and Thompson 2002", "Higgins JPT, Thompson SG",
        "Quantifying heterogeneity in a meta-analysis", "Stat Med 2002;21:1539–1558"),
    "li1991": _work("Li et al. 1991", "Li KH, Raghunathan TE, Rubin DB",
        "Large-sample significance levels from multiply imputed data using moment-based statistics "
        "and an F reference distribution", "J Am Stat Assoc 1991;86:1065–1073"),
    "little1988": _work("Little 1988", "Little RJA",
        "Missing-data adjustments in large surveys", "J Bus Econ Stat 1988;6:287–296"),
    "meade2010": _work("Meade 2010", "Meade AW",
        "A taxonomy of effect size measures for the differential functioning of items and scales",
        "J Appl Psychol 2010;95:728–743"),
    "morris2019": _work("Morris et al. 2019", "Morris TP, White IR, Crowther MJ",
        "Using simulation studies to evaluate statistical methods", "Stat Med 2019;38:2074–2102"),
    "muthen1989": _work("Muthén 1989", "Muthén BO",
        "Latent variable modeling in heterogeneous populations", "Psychometrika 1989;54:557–585"),
    "reiter2007": _work("Reiter 2007", "Reiter JP",
        "Small-sample degrees of freedom for multi-component significance tests with multiple imputation "
        "for missing data", "Biometrika 2007;94:502–508"),
    "rubin1987": _work("Rubin 1987", "Rubin DB",
        "Multiple Imputation for Nonresponse in Surveys", "New York: Wiley; 1987"),
    "schafer1997": _work("Schafer 1997", "Schafer JL",
        "Analysis of Incomplete Multivariate Data", "London: Chapman & Hall; 1997"),
    "schouten2018": _work("Schouten et al. 2018", "Schouten RM, Lugtig P, Vink G",
        "Generating missing values for simulation purposes: a multivariate amputation procedure",
        "J Stat Comput Simul 2018;88:2909–2930"),
    "thiesmeier2024": _work("Thiesmeier et al. 2024", "Thiesmeier R, Bottai M, Orsini N",
        "Systematically missing data in distributed data networks: multiple imputation when data cannot be pooled",
        "J Stat Comput Simul 2024;94:3807–3825"),
    "vanbuuren2007": _work("van Buuren 2007", "van Buuren S",
        "Multiple imputation of discrete and continuous data by fully conditional specification",
        "Stat Methods Med Res 2007;16:219–242"),
    "vonhippel2020": _work("von Hippel 2020", "von Hippel PT",
        "How many imputations do you need? A two-stage calculation using a quadratic rule",
        "Sociol Methods Res 2020;49:699–718"),
    "white2009": _work("White and Royston 2009", "White IR, Royston P",
        "Imputing missing covariate values for the Cox model", "Stat Med 2009;28:1982–1998"),
    "woods2009": _work("Woods 2009", "Woods CM",
        "Evaluation of MIMIC-model methods for DIF testing with comparison to two-group analysis",
        "Multivariate Behav Res 2009;44:1–27"),
    "zou2004": _work("Zou 2004", "Zou G",
        "A modified Poisson regression approach to prospective studies with binary data",
        "Am J Epidemiol 2004;159:702–706"),
}
# fmt: on


def cite(*keys: str) -> str:
    """(Rubin 1987; Barnard and Rubin 1999)"""
    return f"({'; '.join(WORKS[key].short for key in keys)})"


def references(texts: Iterable[str]) -> list[str]:
    """The works that these texts cite, in alphabetical order."""
    text = "\n".join(texts)
    return sorted((work.full for work in WORKS.values() if work.short in text), key=str.casefold)
