"""`logitreport build`."""

from argparse import Namespace
from pathlib import Path

from logitreport.builds.check import stale_files
from logitreport.builds.project import Project
from logitreport.commands.console import Exit, show, tell_findings, tell_written
from logitreport.saving import check_targets, gathered, save
from logitreport.spec import SpecError, within


def run(given: Namespace) -> Exit:
    project = Project(Path(given.spec))
    outputs, inputs = project.spec.outputs, project.spec.inputs
    if not outputs:
        raise SpecError(
            f'{given.spec}: There is nothing to build. Add [[outputs]] with path = "report.html".'
        )
    paths = [output.path for output in outputs]
    with within(given.spec):
        check_targets(paths, inputs)
    for output in outputs:
        project.prepare(output)
    tell_findings(project.findings(), given.strict)
    rendered = [project.files(output) for output in outputs]
    if not given.check:
        tell_written(paths, save(rendered, inputs))
        return Exit.DONE
    stale = stale_files(gathered(rendered, inputs))
    for path, lines in stale.items():
        show(f"{path} " + "\n  ".join(lines))
    show(f'Stale. Run "logitreport build {given.spec}" to update.' if stale else "Up to date.")
    return Exit.STALE if stale else Exit.DONE
