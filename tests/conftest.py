"""Shared by the whole suite."""


def pytest_sessionstart(session):
    """Compile once, on two cores, before the workers would each compile the same kernels."""
    if getattr(session.config.option, "numprocesses", None) and not hasattr(session.config, "workerinput"):
        from fishtail.city.precompile import warm_up_city

        warm_up_city()
