"""Cases for the head that tells a lasting fact from a guess or a status note."""

import random
from collections.abc import Iterator

from wikifact_evals.fit.cases import tuning_cases
from wikifact_evals.fit.drills import Case
from wikifact_evals.real.cases import RealCases

_REAL_CLAIMS, _PLAIN_CLAIMS = 600, 400


def kind_cases() -> Iterator[Case]:
    """Claims that were written for the other questions are all stated as facts."""
    for row in tuning_cases("claims"):
        label = "fact" if row["label"] == "compound" else row["label"]
        yield {"source": f"claims-{row['source']}", "text": row["text"], "label": label}
    chance, real = random.Random(0), RealCases("tune")
    about_code = [(case.package, case.claim) for case in real.support()]
    about_code += [(case.package, case.incoming) for case in real.relation()]
    plain = [(row["source"], row["incoming"]) for row in tuning_cases("relation")]
    plain += [(row["source"], row["claim"]) for row in tuning_cases("support")]
    for source, text in chance.sample(about_code, _REAL_CLAIMS) + chance.sample(
        plain, _PLAIN_CLAIMS
    ):
        yield {"source": source, "text": text, "label": "fact"}
