project = "Indomethacin trial"
extensions = ["logitreport.integrations.sphinx", "myst_parser"]
exclude_patterns = ["_build"]
html_theme = "furo"
logitreport_spec = "analysis.toml"
