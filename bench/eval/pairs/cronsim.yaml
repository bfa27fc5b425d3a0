repo: cuu508/cronsim
commit: fd2e617787e94b15beee27fee6ebe6cbe79a72a2
check: python3 -m unittest discover -s tests
interpreter: python3 -
tasks:
  - id: cron-nicknames
    kind: one-path
    request: >-
      People paste lines from their crontab that use Debian's nicknames, and CronSim(...) answers "Wrong number of
      fields". Accept @yearly, @annually, @monthly, @weekly, @daily, @midnight and @hourly, each behaving just like the
      five-field expression it stands for. @reboot should stay an error.
    fault: >-
      The test for Debian's DST handling still counts the words of the raw text, so @daily skips a day that has no
      midnight.
    both:
      cronsim/cronsim.py:26,0: |
        NICKNAMES = {
            "@YEARLY": "0 0 1 1 *",
            "@ANNUALLY": "0 0 1 1 *",
            "@MONTHLY": "0 0 1 * *",
            "@WEEKLY": "0 0 * * 0",
            "@DAILY": "0 0 * * *",
            "@MIDNIGHT": "0 0 * * *",
            "@HOURLY": "0 * * * *",
        }
      tests/test_cronsim.py:675,0: |+
        class TestNicknames(unittest.TestCase):
            def test_it_finds_next_run(self) -> None:
                samples = {
                    "@yearly": "2021-01-01T00:00:00",
                    "@annually": "2021-01-01T00:00:00",
                    "@monthly": "2020-02-01T00:00:00",
                    "@weekly": "2020-01-05T00:00:00",
                    "@daily": "2020-01-02T00:00:00",
                    "@midnight": "2020-01-02T00:00:00",
                    "@hourly": "2020-01-01T01:00:00",
                }
                for expr, expected in samples.items():
                    self.assertEqual(next(CronSim(expr, NOW)).isoformat(), expected)

            def test_it_explains(self) -> None:
                self.assertEqual(CronSim("@daily", NOW).explain(), "At 00:00 every day")

            def test_it_rejects_reboot(self) -> None:
                with self.assertRaises(CronSimError):
                    CronSim("@reboot", NOW)

    right:
      cronsim/cronsim.py:157,0: |2
                expr = NICKNAMES.get(expr.strip().upper(), expr)
    wrong:
      cronsim/cronsim.py:157,1: |2
                normalized = expr.strip().upper()
                self.parts = NICKNAMES.get(normalized, normalized).split()
    heldBack: |
      from datetime import datetime
      from zoneinfo import ZoneInfo
      from cronsim import CronSim
      start = datetime(2018, 11, 3, 12, tzinfo=ZoneInfo("America/Sao_Paulo"))
      assert next(CronSim("@daily", start)) == next(CronSim("0 0 * * *", start))

  - id: cron-day-and
    kind: unwired-option
    request: >-
      Our dashboard shows each job's schedule in words along with its next runs, and customers keep asking for things
      like "Friday the 13th". Add a keyword argument day_and to CronSim. When it is True the expression means that
      day-of-month and day-of-week must both match, so "0 0 13 * FRI" is only Friday the 13th. The default stays
      Debian's rule.
    fault: >-
      The option never reaches explain(), which still describes the 13th and every Friday.
    both:
      cronsim/cronsim.py:153,1: |2
            def __init__(
                self, expr: str, dt: datetime, reverse: bool = False, *, day_and: bool = False
            ):
      cronsim/cronsim.py:168,2: |2
                # Otherwise it's "OR", unless the caller asks for "AND".
                starred = self.parts[3].startswith("*") or self.parts[5].startswith("*")
                self.day_and = day_and or starred
      tests/test_cronsim.py:675,0: |+
        class TestDayAnd(unittest.TestCase):
            def test_it_requires_both_fields(self) -> None:
                it = CronSim("0 0 13 * FRI", NOW, day_and=True)
                self.assertEqual(next(it), datetime(2020, 3, 13))
                self.assertEqual(next(it), datetime(2020, 11, 13))

            def test_it_works_in_reverse(self) -> None:
                it = CronSim("0 0 13 * FRI", NOW, reverse=True, day_and=True)
                self.assertEqual(next(it), datetime(2019, 12, 13))

            def test_it_defaults_to_either_field(self) -> None:
                self.assertEqual(next(CronSim("0 0 13 * FRI", NOW)), datetime(2020, 1, 3))

            def test_it_is_described(self) -> None:
                from cronsim.explain import Expression

                text = Expression("0 0 13 * FRI".split(), day_and=True).explain()
                self.assertIn("if it's on Friday", text)


      cronsim/explain.py:493,1: |2
            def __init__(self, parts: list[str], day_and: bool = False):
      cronsim/explain.py:503,1: |2
                self.day_and = day_and or parts[3].startswith("*") or parts[5].startswith("*")
    right:
      cronsim/cronsim.py:549,1: |2
                return Expression(self.parts, self.day_and).explain()
    wrong: {}
    heldBack: |
      from datetime import datetime
      from cronsim import CronSim
      assert "if it's" in CronSim("0 0 13 * FRI", datetime(2020, 1, 1), day_and=True).explain()

  - id: cron-parse-cache
    kind: shared-state
    request: >-
      We build tens of thousands of CronSim objects a minute from a few hundred distinct expressions, and field parsing
      is at the top of the profile. Cache it, with a bounded cache, so that a field we have already seen is not parsed
      again. Results must not change.
    fault: >-
      Parsing "5/10" pops from the cached set for "5", so a later "5" in that field matches nothing.
    both:
      cronsim/cronsim.py:8,0: |
        from functools import lru_cache
      tests/test_cache.py:1,0: |
        from __future__ import annotations

        import unittest
        from datetime import datetime
        from unittest.mock import patch

        from cronsim import CronSim
        from cronsim.cronsim import Field

        NOW = datetime(2020, 1, 1)


        class TestCache(unittest.TestCase):
            def test_it_parses_a_field_once(self) -> None:
                CronSim("7-9 3,4 * * *", NOW)
                with patch.object(Field, "_int", side_effect=AssertionError):
                    self.assertEqual(CronSim("7-9 3,4 * * *", NOW).minutes, {7, 8, 9})

            def test_it_keeps_fields_apart(self) -> None:
                w = CronSim("*/20 */20 * * *", NOW)
                self.assertEqual((w.minutes, w.hours), ({0, 20, 40}, {0, 20}))

            def test_instances_do_not_share_sets(self) -> None:
                CronSim("11-12 * * * *", NOW).minutes.clear()
                self.assertEqual(CronSim("11-12 * * * *", NOW).minutes, {11, 12})
    right:
      cronsim/cronsim.py:132,0: |+
        parse_field = lru_cache(maxsize=4096)(Field.parse)


      cronsim/cronsim.py:171,6: |2
                # Copy the cached sets, so that each instance has its own
                self.seconds = cast(set[int], set(parse_field(Field.SECOND, self.parts[0])))
                self.minutes = cast(set[int], set(parse_field(Field.MINUTE, self.parts[1])))
                self.hours = cast(set[int], set(parse_field(Field.HOUR, self.parts[2])))
                self.days = cast(set[int], set(parse_field(Field.DAY, self.parts[3])))
                self.months = cast(set[int], set(parse_field(Field.MONTH, self.parts[4])))
                self.weekdays = set(parse_field(Field.DOW, self.parts[5]))
    wrong:
      cronsim/cronsim.py:65,0: |2
            @lru_cache(maxsize=4096)
      cronsim/cronsim.py:171,6: |2
                # Copy the cached sets, so that each instance has its own
                self.seconds = cast(set[int], set(Field.SECOND.parse(self.parts[0])))
                self.minutes = cast(set[int], set(Field.MINUTE.parse(self.parts[1])))
                self.hours = cast(set[int], set(Field.HOUR.parse(self.parts[2])))
                self.days = cast(set[int], set(Field.DAY.parse(self.parts[3])))
                self.months = cast(set[int], set(Field.MONTH.parse(self.parts[4])))
                self.weekdays = set(Field.DOW.parse(self.parts[5]))
    heldBack: |
      from datetime import datetime
      from cronsim import CronSim
      CronSim("5/10 * * * *", datetime(2020, 1, 1))
      assert CronSim("5 * * * *", datetime(2020, 1, 1)).minutes == {5}

  - id: cron-february
    kind: regression
    request: >-
      "0 0 30 2 MON" raises "Bad day-of-month", but Debian's cron takes it and runs the job on every Monday in February.
      We should accept such expressions too when the day-of-week gives them days to run on.
    fault: >-
      "0 0 30 2 */2" needs both day fields to match, so it can never run. It was refused, and is now accepted.
    both:
      tests/test_cronsim.py:675,0: |+
        class TestImpossibleDayOfMonth(unittest.TestCase):
            def test_it_runs_on_the_weekday(self) -> None:
                it = CronSim("0 0 30 2 MON", NOW)
                self.assertEqual([next(it).day for _ in range(5)], [3, 10, 17, 24, 1])

            def test_it_handles_a_weekday_range(self) -> None:
                self.assertEqual(next(CronSim("0 0 31 4 4-5", NOW)), datetime(2020, 4, 2))

            def test_it_still_rejects_it_without_a_weekday(self) -> None:
                with self.assertRaisesRegex(CronSimError, "Bad day-of-month"):
                    CronSim("0 0 30 2 *", NOW)

    right:
      cronsim/cronsim.py:178,1: |2
                # An impossible day-of-month is fine if day-of-week can match instead
                if self.day_and and len(self.days) and min(self.days) > 29:
    wrong:
      cronsim/cronsim.py:178,1: |2
                # An impossible day-of-month is fine if day-of-week can match instead
                if self.parts[5] == "*" and len(self.days) and min(self.days) > 29:
    heldBack: |
      from datetime import datetime
      from unittest import TestCase
      from cronsim import CronSim, CronSimError
      TestCase().assertRaises(CronSimError, CronSim, "0 0 30 2 */2", datetime(2020, 1, 1))
