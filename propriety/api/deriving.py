"""`derive`."""

from __future__ import annotations

from typing import Any

from propriety.api.search.solving import solve_within, split_options, warn_of_slips
from propriety.api.trusted.loading import gather

# These ask for further problems to be solved, once the verdict is known.
ADVICE = ("repair", "moments")


def derive(problem: Any = None, /, over: Any = None, *, timeout: float | None = None, **keys: Any) -> Any:
    """The exact condition for a posterior to be proper, with its proof, as a `Result`.

    `problem` is a density (a string or a SymPy expression), the path of a problem file or of a Stan program, a mapping
    with a problem file's keys, or what `load` returns. The other arguments are the keys of a problem file: `over`,
    `given`, `where`, `integer`, `moment`, `prior`, `likelihood`, `data` and `title`. `given`, `where` and `integer` add
    to the problem's own, and the rest replace them. `marginal`, `gibbs`, `repair` and `moments`, if true, ask for more
    than the verdict. A PyMC or Bambi model is a problem too. Bad input raises `InputError`.
    """
    asked = [option for option in ADVICE if keys.pop(option, False)]
    options, keys = split_options(keys)
    source, symbols = gather(problem, {"over": over, **keys})
    answer = solve_within(source, timeout, **options)
    answer.symbols = symbols
    warn_of_slips(answer)
    if asked:
        from propriety.api.advice.findings import advise

        advise(answer, asked, timeout and timeout - answer.seconds)
    return answer
