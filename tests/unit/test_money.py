from dataclasses import replace
from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from belfry.controller.spending import Spending
from belfry.core.admission import Load
from belfry.core.pod_states import Pod
from support.kube import project, trigger
from support.simulation import Simulation, at


def budgeted(budget, cap, policy="allow", **more):
    written = trigger(run={"maxCostUsd": cap}, spec={"concurrency": {"policy": policy}})
    return Simulation(written, project=project(limits={"dailyBudgetUsd": budget}, **more))


def test_runs_in_flight_reserve_their_cap_and_give_back_what_they_did_not_use():
    simulation = budgeted(0.3, 0.1).run_until("12:30")
    assert (len(simulation.fired), simulation.status.last_skip.reason) == (3, "OverBudget")
    assert "$0.30 reserved" in simulation.status.last_skip.message
    assert len(simulation.finish(cost_usd=0.01).run_until("14:30").fired) == 5


def test_the_budget_is_new_with_each_day_of_the_project():
    simulation = budgeted(1, 1, timeZone="Asia/Tokyo").run_until("09:10").finish(cost_usd=0.5).look()
    assert simulation.records[-1].budget_day == date(2027, 3, 1)
    assert simulation.run_until("14:30").fired == [at("09:00")]


def test_a_budget_below_the_default_cap_still_lets_a_run_start():
    simulation = Simulation(trigger(), project=project(limits={"dailyBudgetUsd": 2})).run_until("09:10")
    assert simulation.status.active[0].max_cost_usd == 2


def test_a_budget_of_nothing_starts_nothing():
    assert budgeted(0, 1).run_until("12:00").fired == []


def test_a_full_project_waits_rather_than_skipping_for_reservations():
    simulation = Simulation(trigger())
    simulation.load = Load(running=10, reserved_usd=50)
    assert simulation.run_until("09:10").status.waiting.reason == "ProjectFull"


def test_a_run_whose_cost_is_lost_counts_with_its_cap_only_if_it_had_started():
    for started, charged in ((True, 2), (False, 0)):
        simulation = budgeted(10, 2).run_until("09:10")
        (job,) = simulation.jobs
        simulation.pods[job] = replace(Pod("pod", job, "u-1", None), started=started)
        simulation.look().jobs.clear(), simulation.pods.clear()
        assert (simulation.look().records[-1].outcome, simulation.records[-1].charged_usd) == ("Lost", charged)


def test_a_spent_budget_suspends_the_cron_job():
    simulation = Simulation(trigger(cron="0 * * * *", backend="cronJob"))
    simulation.spent_by_others = 48
    assert simulation.look().plan.cron_job.suspended


@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1)), max_size=14))
def test_runs_that_keep_to_their_cap_keep_to_the_budget(steps):
    simulation = budgeted(3, 1).look()
    for hour, (finish, cost) in enumerate(steps):
        simulation.run_until(f"{9 + hour:02}:30")
        if finish:
            simulation.finish(cost_usd=cost)
    assert sum(record.charged_usd or 0 for record in simulation.finish(cost_usd=1).look().records) <= 3.00001


def test_spending_takes_the_larger_of_two_sources_and_the_implicit_project_has_it_all():
    spending, today = Spending(), date(2027, 3, 1)
    for name, uid, usd in (("a", "u1", 2), ("a", "u1", 1), ("a", "deleted", 4), ("b", "u2", 8)):
        spending.note("team", name, uid, today, usd)
    assert [spending.spent("team", name, today) for name in ("a", "b", "")] == [6, 8, 14]


def test_replace_stops_no_run_for_a_fire_that_the_budget_would_refuse():
    simulation = budgeted(10, 5, "replace")
    simulation.spent_by_others = 5
    (job,) = simulation.run_until("10:10").jobs.values()
    assert (job.stopped, simulation.status.last_skip.reason) == (None, "OverBudget")
