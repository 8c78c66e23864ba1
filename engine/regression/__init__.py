"""The analysis model: its terms and its family. Analysis, imputation and synthesis all call it."""
