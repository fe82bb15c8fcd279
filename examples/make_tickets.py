"""Write tickets.csv: synthetic help-desk tickets, put together at random from the phrases below."""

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


def ticket_text(kind: str, rng: random.Random) -> str:
    things, faults, details = (phrases.split("|") for phrases in KINDS[kind])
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


if __name__ == "__main__":
    with Path(__file__).with_name("tickets.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", "opened", "kind", "text"], lineterminator="\n")
        writer.writeheader()
        writer.writerows(tickets(900))
