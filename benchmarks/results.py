"""The medians of a run, as the table and the plot of docs/performance.md."""

from math import log10

# What is compared: a name, then the figure of the other way and that of Belfry's.
AGAINST_CRON_JOB = [
    ("1,000 due: p99 until the Job exists", "burst.stock.cronjob.p99_ms", "burst.stock.trigger.p99_ms"),
    ("The same on the tuned cluster", "burst.tuned.cronjob.p99_ms", "burst.tuned.trigger.p99_ms"),
    ("One due: until the Job exists", "turns.1.cronjob.job_ms", "turns.1.cold.job_ms"),
    (
        "One due, warm: first model request",
        "turns.1.cronjob.last_first_request_ms",
        "turns.1.warm.last_first_request_ms",
    ),
    (
        "20 due, warm: last first request",
        "turns.20.cronjob.last_first_request_ms",
        "turns.20.warm.last_first_request_ms",
    ),
]
AGAINST_THE_FLOOR = [
    ("1,000 due, against bare calls with a small Job", "burst.stock.bare.p99_ms", "burst.stock.trigger.p99_ms"),
    ("1,000 due, against bare calls with Belfry's Job", "burst.stock.bare-same.p99_ms", "burst.stock.trigger.p99_ms"),
    (
        "One due, cold, against a bare SDK pod",
        "turns.1.bare.last_first_request_ms",
        "turns.1.cold.last_first_request_ms",
    ),
    ("One due among 10,000, against one alone", "scale.0.one_due_ms", "scale.10000.one_due_ms"),
]
COLOURS = {"CronJob": "#8a8f98", "Belfry": "#2f6fed"}


def _measured(rows, medians):
    return [(name, medians[other], medians[ours]) for name, other, ours in rows if {other, ours} <= medians.keys()]


def table(medians):
    ahead = [
        f"| {n} | {a:,.0f} ms | {b:,.0f} ms | {a / b:.1f}x ahead |" for n, a, b in _measured(AGAINST_CRON_JOB, medians)
    ]
    behind = [
        f"| {n} | {a:,.0f} ms | {b:,.0f} ms | {b / a:.2f}x as long |"
        for n, a, b in _measured(AGAINST_THE_FLOOR, medians)
    ]
    return "\n".join(["| Work | The other | Belfry | Ratio |", "|---|---|---|---|", *ahead, *behind])


def plot(medians):
    """Dots on a logarithmic axis, where equal distances are equal ratios."""
    rows = _measured(AGAINST_CRON_JOB, medians)
    bottom = 50 + 44 * len(rows)

    def x(milliseconds):
        return round(270 + 90 * log10(max(milliseconds, 1)))

    def text(at, y, words, anchor="middle", colour="#24292f"):
        return f'<text x="{at}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    def dot(at, y, subject):
        return f'<circle cx="{at}" cy="{y}" r="6" fill="{COLOURS[subject]}"/>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for power, label in enumerate(("1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s")):
        parts += [f'<path d="M{x(10**power)} 40V{bottom}" stroke="#e3e5e8"/>', text(x(10**power), bottom + 18, label)]
    for place, subject in zip((380, 280), COLOURS, strict=True):
        parts += [dot(place, 20, subject), text(place + 12, 25, subject, "start")]
    for number, (name, other, ours) in enumerate(rows):
        y = 72 + 44 * number
        parts += [
            text(255, y + 4, name, "end"),
            f'<path d="M{x(ours)} {y}H{x(other)}" stroke="#b8bdc5" stroke-width="2"/>',
        ]
        parts += [dot(x(other), y, "CronJob"), dot(x(ours), y, "Belfry")]
        parts.append(text((x(ours) + x(other)) // 2, y - 11, f"{other / ours:.1f}x"))
    frame = (
        f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 770 {bottom + 30}" font-family="sans-serif" font-size="13"'
    )
    return "\n".join([f"<svg {frame}>", *parts, "</svg>\n"])
