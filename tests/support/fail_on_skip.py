"""A pytest plugin, `-p fail_on_skip`, for runs in which nothing may go untested."""

import pytest


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter.stats.get("skipped") and session.exitstatus == pytest.ExitCode.OK:
        reporter.write_line("\nA skipped test fails this run.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
