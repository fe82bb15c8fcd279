"""Write synthetic help-desk tickets, put together at random from the phrases below.

tickets.csv is small and plain. helpdesk.csv adds a product, a rating, and a new issue in its last days.
"""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

# For each kind of ticket: what it is about, what went wrong, and further details.
KINDS = {
    "password": (
        "my password|the password reset link|my login|the two-factor code|the sign-in page|my account",
        "has expired|is rejected|is locked|never arrives|says the credentials are invalid|keeps timing out",
        "I tried a password reset|the account is locked after three attempts|the authenticator app shows "
        "another code|I cannot log in|the reset email is missing|I forgot my password",
    ),
    "printer": (
        "the printer|the colour printer|the print queue|the office scanner|the label printer",
        "has a paper jam|is out of toner|prints blank pages|shows as offline|smudges every page|is stuck",
        "I replaced the toner cartridge|the paper tray is full|my print job is still waiting|"
        "double-sided printing fails too|the printer driver is current|there is a paper jam in the feeder",
    ),
    "network": (
        "the VPN|my VPN connection|the office wifi|the guest network|the VPN client",
        "drops every few minutes|will not connect|is very slow|disconnects at random|has no signal",
        "I restarted the router|the VPN connection fails from home|the wifi signal is weak|"
        "the network cable works|remote desktop freezes|the gateway does not answer a ping",
    ),
    "billing": (
        "our invoice|the credit card payment|the monthly bill|my refund|the subscription fee",
        "was charged twice|shows the wrong amount|is overdue|was declined|is missing the tax",
        "we need a refund|the credit card statement shows the charge|please send a corrected invoice|"
        "the payment left our bank|finance wants a receipt|the billing address is old",
    ),
    "laptop": (
        "my laptop|the laptop battery|the laptop screen|the docking station|my keyboard",
        "will not power on|overheats|flickers|is cracked|drains in an hour|stopped responding",
        "the charger light is off|I need a replacement laptop|the battery is swollen|the fan is loud|"
        "the external monitor stays black|the hardware is under warranty",
    ),
    "delivery": (
        "my order|the parcel|our delivery|the replacement shipment|the package",
        "has not arrived|came damaged|went to the wrong depot|is a week late|was left outside",
        "the tracking number shows no update|the courier never rang|the box was crushed|"
        "the delivery date moved again|shipping was meant to be express|the parcel is still at the warehouse",
    ),
}
WHEN = [
    "since this morning",
    "again",
    "today",
    "since Monday",
    "for the second time",
    "as of yesterday",
    "",
    "",
    "",
    "",
]
OPENINGS = ["Hi, ", "Hello, ", "Hi team, ", "", "", "", ""]
CLOSINGS = [" Thanks.", " Please help.", " This is urgent.", " Can you take a look?", "", "", ""]
FIRST_DAY, DAYS = date(2026, 1, 5), 182


NEW_ISSUE = (
    "my gift voucher|the gift voucher|our gift voucher",
    "cannot be redeemed|is not accepted at checkout|shows a zero balance",
    "the voucher was a birthday present|checkout will not redeem it|the voucher balance was fifty pounds|"
    "I tried to redeem it at checkout",
)
PRODUCTS = ["Basic", "Team", "Business", "Enterprise"]
USUAL_MIX, MIXES = [4, 3, 2, 1], {"billing": [2, 9, 1, 1], "network": [3, 2, 2, 4], "voucher": [9, 1, 0, 0]}
USUAL_RATING, RATINGS = 3.9, {"billing": 2.6, "delivery": 3.2, "password": 4.3, "voucher": 1.7}


def ticket_text(kind: str, rng: random.Random) -> str:
    things, faults, details = (phrases.split("|") for phrases in KINDS.get(kind, NEW_ISSUE))
    opening = f"{rng.choice(OPENINGS)}{rng.choice(things)} {rng.choice(faults)} {rng.choice(WHEN)}".strip()
    sentences = [opening, *rng.sample(details, rng.randint(1, 2))]
    return " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences) + rng.choice(CLOSINGS)


def tickets(count: int, seed: int = 0) -> list[dict[str, str]]:
    """Network trouble grows over the half year, and printer trouble fades."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        time = number / count
        (kind,) = rng.choices(list(KINDS), [3, 3 - 2.5 * time, 0.5 + 5 * time**2, 2, 1.5, 1.5])
        opened = FIRST_DAY + timedelta(int(time * DAYS))
        rows.append(
            {"id": f"T-{number + 1:04}", "opened": str(opened), "kind": kind, "text": ticket_text(kind, rng)}
        )
    return rows


def helpdesk(count: int, seed: int = 1) -> list[dict[str, str]]:
    """Billing and delivery are rated badly. In the last four days, gift vouchers stop working."""
    rng, rows = random.Random(seed), tickets(count, seed)
    for day in sorted(rng.choices(range(DAYS - 4, DAYS), k=count // 40)):
        rows.append(
            {
                "opened": str(FIRST_DAY + timedelta(day)),
                "kind": "voucher",
                "text": ticket_text("voucher", rng),
            }
        )
    return [
        {
            "id": f"H-{number:04}",
            "opened": row["opened"],
            "product": rng.choices(PRODUCTS, MIXES.get(row["kind"], USUAL_MIX))[0],
            "rating": str(min(max(round(rng.gauss(RATINGS.get(row["kind"], USUAL_RATING), 1)), 1), 5)),
            "text": row["text"],
        }
        for number, row in enumerate(sorted(rows, key=lambda row: row["opened"]), 1)
    ]


if __name__ == "__main__":
    for name, rows in (("tickets.csv", tickets(900)), ("helpdesk.csv", helpdesk(2400))):
        with Path(__file__).with_name(name).open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
