"""The one-page summary for clinicians."""
