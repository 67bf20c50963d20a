"""The built-in checker. Text → tokens → chains of parsed sides → claims, refuted or not."""
