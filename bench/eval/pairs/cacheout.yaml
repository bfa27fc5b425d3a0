repo: dgilland/cacheout
commit: ab709979deafd7e241050a9fa8ce8463d70a10fb
setup: python3 -m venv .venv && .venv/bin/pip install pytest==8.3.4 pytest-asyncio==0.24.0
check: PYTHONPATH=src .venv/bin/python -m pytest -q -o addopts= -p no:cacheprovider tests
interpreter: PYTHONPATH=src .venv/bin/python -
tasks:
  - id: cache-delete-expired
    kind: one-path
    request: >-
      Our invalidation metrics are inflated: explicitly deleting entries whose TTL has already run out counts them as
      deleted and hands on_delete RemovalCause.DELETE, although the cache would have said they were not there. Such
      entries should still be dropped, but not be counted in the return value, and be reported as EXPIRED.
    fault: >-
      delete_many() still counts expired entries, and reports them as DELETE.
    both:
      src/cacheout/cache.py:432,1: |2
                    int: ``1`` if key was deleted, ``0`` if key didn't exist or had expired.
      src/cacheout/cache.py:435,1: |2
                    return self._invalidate(key)

            def _invalidate(self, key: t.Hashable) -> int:
                if self.expired(key):
                    self._delete(key, RemovalCause.EXPIRED)
                    return 0
                return self._delete(key, RemovalCause.DELETE)
      tests/test_cache.py:630,0: |+
        @parametrize("now, count, cause", [(4, 1, RemovalCause.DELETE), (5, 0, RemovalCause.EXPIRED)])
        def test_cache_delete_after_ttl(cache: Cache, timer: Timer, now, count, cause):
            """Test that deleting an expired entry is reported as an expiry."""
            causes = []
            cache.on_delete = lambda key, value, cause: causes.append(cause)
            cache.set("a", 1, ttl=5)
            timer.time = now

            assert cache.delete("a") == count
            assert cache.delete("a") == 0
            assert causes == [cause]
            assert len(cache) == 0

    right:
      src/cacheout/cache.py:489,1: |2
                        count += self._invalidate(key)
    wrong:
      CHANGELOG.rst:5,0: |+
        Unreleased
        ----------

        - Report entries that had already expired when deleted as ``EXPIRED``, and don't count them.

    heldBack: |
      from cacheout import Cache
      now = [1]
      cache = Cache(timer=lambda: now[0])
      cache.set("a", 1, ttl=5)
      now[0] = 10
      assert cache.delete_many(["a"]) == 0

  - id: cache-max-ttl
    kind: unwired-option
    request: >-
      Compliance wants an upper bound on how long anything stays cached, whatever ttl a caller passes. Add a max_ttl
      cache setting alongside maxsize and ttl, validated like ttl. Entries stored while it is set expire after max_ttl
      at the latest, including those that would otherwise never expire. The default, 0, means no bound.
    fault: >-
      configure(max_ttl=...) validates the value and drops it. Only the constructor stores it.
    both:
      src/cacheout/cache.py:93,0: |2
                max_ttl: Upper bound on the TTL of new entries. Defaults to ``0`` which means no bound.
      src/cacheout/cache.py:116,0: |2
                max_ttl: T_TTL = 0,
      src/cacheout/cache.py:126,0: |2
                self.max_ttl = max_ttl
      src/cacheout/cache.py:134,1: |2
                    maxsize=maxsize,
                    ttl=ttl,
                    max_ttl=max_ttl,
                    timer=timer,
                    default=default,
                    enable_stats=enable_stats,
      src/cacheout/cache.py:147,0: |2
                max_ttl: t.Optional[T_TTL] = None,
      src/cacheout/cache.py:391,0: |2+
                if self.max_ttl and not (ttl and 0 < ttl <= self.max_ttl):
                    ttl = self.max_ttl

      tests/test_cache.py:630,0: |+
        @parametrize("ttl, expected", [(None, 10), (0, 10), (3, 3), (60, 10)])
        def test_cache_max_ttl(timer: Timer, ttl, expected):
            """Test that max_ttl bounds the TTL of entries."""
            cache = Cache(max_ttl=10, timer=timer)
            cache.set("a", 1, ttl=ttl)
            cache.add_many({"b": 2}, ttl=ttl)
            assert cache.expire_times() == {"a": expected, "b": expected}


        @parametrize("max_ttl, exc", [(-1, ValueError), ("1", TypeError)])
        def test_cache_max_ttl_validation(cache: Cache, max_ttl, exc):
            """Test that a bad max_ttl is refused."""
            with pytest.raises(exc):
                Cache(max_ttl=max_ttl)
            with pytest.raises(exc):
                cache.configure(max_ttl=max_ttl)

    right:
      src/cacheout/cache.py:174,0: |2+
                if max_ttl is not None:
                    self.max_ttl = _validate_ttl("max_ttl", max_ttl)

      src/cacheout/cache.py:166,7: |2
                    self.ttl = _validate_ttl("ttl", ttl)
      src/cacheout/cache.py:704,0: |+
        def _validate_ttl(name: str, value: T_TTL) -> T_TTL:
            if not isinstance(value, (int, float, Decimal)):
                raise TypeError(f"{name} must be a number")

            if not value >= 0:
                raise ValueError(f"{name} must be greater than or equal to 0")

            return value

    wrong:
      src/cacheout/cache.py:174,0: |2+
                if max_ttl is not None:
                    _validate_ttl("max_ttl", max_ttl)

      src/cacheout/cache.py:166,5: |2
                    _validate_ttl("ttl", ttl)
      src/cacheout/cache.py:704,0: |+
        def _validate_ttl(name: str, value: T_TTL) -> None:
            """Raise an error unless `value` is a non-negative number."""
            if not isinstance(value, (int, float, Decimal)):
                raise TypeError(f"{name} must be a number")

            if not value >= 0:
                raise ValueError(f"{name} must be greater than or equal to 0")

    heldBack: |
      from cacheout import Cache
      cache = Cache(timer=lambda: 0)
      cache.configure(max_ttl=10)
      cache.set("a", 1)
      assert cache.get_ttl("a") == 10

  - id: cache-manager-defaults
    kind: shared-state
    request: >-
      We repeat the same ttl and maxsize for a dozen caches in our CacheManager settings. Let CacheManager take
      defaults={...}: options used for every cache that it creates, unless that cache's own options say otherwise.
      Reconfiguring an existing cache should not apply them again.
    fault: >-
      One cache's own options are merged into the manager's defaults, so caches created later inherit them.
    both:
      src/cacheout/manager.py:50,0: |2
                defaults (dict, optional): Options for every cache that is created. A cache's own options
                    take precedence.
      src/cacheout/manager.py:52,1: |2
            def __init__(
                self,
                settings: t.Optional[dict] = None,
                cache_class: t.Type[Cache] = Cache,
                defaults: t.Optional[dict] = None,
            ):
                self.defaults = dict(defaults or {})
      src/cacheout/manager.py:98,1: |2
                    self.register(name, self._create_cache(**self._with_defaults(options)))
      tests/test_cache_manager.py:176,0: |


        def test_cache_manager_defaults():
            """Test that defaults apply to new caches unless overridden."""
            defaults = {"ttl": 5, "maxsize": 10, "cache_class": MyCache}
            cacheset = CacheManager({"a": {}, "b": {"ttl": 7}}, defaults=defaults)

            assert (cacheset["a"].ttl, cacheset["a"].maxsize) == (5, 10)
            assert (cacheset["b"].ttl, cacheset["b"].maxsize) == (7, 10)
            assert isinstance(cacheset["b"], MyCache)
            assert defaults["ttl"] == 5


        def test_cache_manager_defaults_not_reapplied():
            """Test that reconfiguring a cache leaves its other options alone."""
            cacheset = CacheManager({"a": {"ttl": 7}}, defaults={"ttl": 5})
            cacheset.configure("a", maxsize=3)
            assert cacheset["a"].ttl == 7
    right:
      src/cacheout/manager.py:100,0: |2+
            def _with_defaults(self, options: dict) -> dict:
                merged = dict(self.defaults)
                merged.update(options)
                return merged

    wrong:
      src/cacheout/manager.py:100,0: |2+
            def _with_defaults(self, options: dict) -> dict:
                merged = self.defaults or {}
                merged.update(options)
                return merged

    heldBack: |
      from cacheout import CacheManager
      assert CacheManager({"a": {"ttl": 7}, "b": {}}, defaults={"ttl": 5})["b"].ttl == 5

  - id: cache-mixed-keys
    kind: regression
    request: >-
      cache.delete_many("user:*") dies with "TypeError: expected string or bytes-like object" as soon as the cache also
      holds an int or tuple key. Same with get_many, and with compiled regexes. Keys that the pattern can't be matched
      against should just be skipped.
    fault: >-
      A compiled bytes pattern used to match bytes keys, and now matches nothing.
    both:
      src/cacheout/cache.py:623,1: |2
                    filter_by = _key_matcher(re.compile(fnmatch.translate(iteratee)))
      src/cacheout/cache.py:625,1: |2
                    filter_by = _key_matcher(iteratee)
      tests/test_cache.py:630,0: |+
        @parametrize("pattern", ["user:*", re.compile(r"user:\d")])
        def test_cache_patterns_skip_other_keys(cache: Cache, pattern):
            """Test that patterns skip keys that they can't be matched against."""
            cache.set_many({"user:1": 1, 2: 2, ("user:3",): 3, None: 4, "group:5": 5})

            assert cache.get_many(pattern) == {"user:1": 1}
            assert cache.delete_many(pattern) == 1
            assert list(cache) == [2, ("user:3",), None, "group:5"]

    right:
      src/cacheout/cache.py:704,0: |+
        def _key_matcher(pattern: t.Pattern) -> t.Callable:
            def matches(key: t.Any) -> bool:
                try:
                    return pattern.match(key) is not None
                except TypeError:
                    return False

            return matches

    wrong:
      src/cacheout/cache.py:704,0: |+
        def _key_matcher(pattern: t.Pattern) -> t.Callable:
            def matches(key: t.Any) -> bool:
                if not isinstance(key, str):
                    return False
                return pattern.match(key) is not None

            return matches

    heldBack: |
      import re
      from cacheout import Cache
      cache = Cache()
      cache.set(b"user:1", 1)
      assert cache.get_many(re.compile(b"user:")) == {b"user:1": 1}
