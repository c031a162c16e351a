"""The Jinja templates of logitreport, installed as the package `logitreport_templates`."""
