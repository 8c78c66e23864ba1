"""Regression as an analysis: fitted to every imputation, then pooled over imputations and sites."""
