"""A snippet for every operation that compiles, and for each way of calling it. `differential.py` has their inputs.

Snippets of one group share a kernel. `#` separates them within a line.
"""

import textwrap

from scipy import special

from banditbench.compiler.operations.special import UFUNCS


def lines(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" # ")]


def blocks(text):
    return textwrap.dedent(text).strip().split("\n\n")


def each(template, names):
    return [template.replace("$", name) for name in names.split()]


def between(signs, *operands):
    return [f"{first} {sign} {second}" for sign in signs.split() for first, second in map(str.split, operands)]


MIXED = "(big if p else x)"  # a variable that starts as 0 and gains floats is like this

EXACT = {
    "arithmetic": [
        *between("+ - * / // % **", "x y", "u v", "big huge", "long big", "big x", "p q", "u i"),
        *between("+ *", "yes no", "yes p", "yes x"),
        *(f"{MIXED} {sign} (huge if q else y)" for sign in ["+", "-", "*", "/", "//", "%", "**"]),
        *each("n, w = big, x; n $= j; w $= y; n, w", "+ - * / // % **"),
        *lines(f"""
            -x, +u, -{MIXED} # -big # -p # abs(x), abs(p), abs(yes) # abs(big) # abs(long) # pow(x, 2) # 2 ** -i
            2 ** -k
            x * 2**64 # x ** 0.5 # u ** 2 # big ** 8
            divmod(x, y) # divmod(big, huge) # (x if p else u) / y # 1 / -(0 if p else u)
            1 / (-(0 if p else x) * -np.float64(2))
        """),
    ],
    "bits and comparisons": [
        *between("<< >> & | ^", "big i", "long huge", "p q"),
        *between("& | ^", "yes no", "p yes", "mask other"),
        *each("n = big; n $= j; n", "<< >> & | ^"),
        *between("< <= > >= == !=", "x y", "big huge", "big x", "u long", "p yes"),
        *lines("""
            ~big, ~p, ~yes, ~mask # i < j <= k # not x, not big, not xs, not word, not window # x or y, i and j, p or x
            word == "max", word != "mean", word in ("max", "min"), word == i # (x if p else None) or y
            x in xs # i in ns, i not in [1, 2], i in range(j), i in {1, 3} # i in at # (x, i) in pairs
            (x, i) < (y, j), (x, i) == (y, j), (i,) >= (i, j) # xs == ys # xs < ys # p is True, p is q
            w = x if p else None; w is None, w == y, w != None, w in (None, 0.5)
        """),
    ],
    "conversions and math": [
        *each("$(x), $(big), $(p), $(yes), $(u)", "float int bool np.float64 np.int64 np.bool_"),
        *each("math.$(x)", "sqrt exp log log2 log10 sin cos fabs expm1 log1p exp2 cbrt tan asin acos atan"),
        *each("math.$(x)", "sinh cosh tanh atanh erf erfc isnan isinf isfinite floor ceil"),
        *each("math.$(x, y)", "log copysign pow atan2 isclose"),
        *lines("""
            round(x), round(u), round(big) # round(x, 2) # round(u, 2) # round(x if p else u, 2) # round(big, i)
            np.round(a, 1), np.around(x), a.round(2) # math.log(big) # math.floor(long), math.ceil(big) # float(x < y)
            u.item(), k.item(), yes.item() # x.is_integer(), u.is_integer() # big.bit_length() # bool(a) # a.item()
            isinstance(x, float), isinstance(k, (int, bool)), isinstance(x if p else None, float | int)
            type(x) is float
        """),
    ],
    "ufuncs": [
        *each("np.$(x), np.$(a)", "exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan"),
        *each("np.$(x)", "sinh cosh tanh arcsinh arccosh arctanh fabs rint"),
        *each("np.$(x), np.$(big)", "sqrt square sign floor ceil trunc abs negative positive isnan isinf isfinite"),
        *each("np.$(x, y)", "logaddexp arctan2 hypot fmax fmin add subtract multiply divide floor_divide remainder"),
        *each(
            "np.$(x, y), np.$(p, yes)", "equal not_equal less less_equal greater greater_equal logical_and logical_or"
        ),
        *each("np.$(big, i)", "left_shift right_shift bitwise_and bitwise_or bitwise_xor power"),
        *each("np.$(a, x), np.$(big, k), np.$(p, q)", "minimum maximum"),
        *lines("np.logical_not(x), np.invert(big) # np.log(big) # np.log(counts) # np.exp(xs) # np.exp(M.T)"),
    ],
    "broadcasting": [
        *between("+ / <", "a b", "counts at", "M a", "a xs"),
        *lines("""
            counts * big # mask + other, mask * x # counts // at # a % x # counts ** i # a ** 2, a ** 0.5, a ** -1
            a ** 1.5, 2 ** a, counts ** 0.5, np.logaddexp(M.T, x) # a ** b # np.hypot(M, a)
            xs / u
            a[:, None] * b # M.T - N # M[:, :, None] * N[:, None, :] # -counts # np.where(mask, a, i)
            np.where(a, p, at)
            a += b; a # a *= x; a # counts += a; counts # counts += mask; counts # mask |= other; mask
            counts /= 2; counts
            M += M.T; M # a += a[::-1]; a # a[1:] += a[:-1]; a # a[:-1] -= a[1:]; a # M /= M[0]; M # M *= a[:, None]; M
            b = a; a **= 2; b # a += M[0]; a # np.divide(a, b, out=np.zeros(len(a)), where=b > 0.3)
            np.exp(a, out=a); a
            np.clip(a, x, y), np.clip(x, 0, 1), at.clip(min=1) # np.clip(a, 0, 0.5, out=a); a
            np.isclose(a, b), np.isclose(x, 1)
            np.allclose(a, x), np.array_equal(a, b) # np.nan_to_num(a), np.nan_to_num(x, nan=1.0, posinf=2.0)
        """),
    ],
    "making arrays": lines("""
        np.zeros(i), np.ones((i, j), dtype=int), np.empty(i).shape
        np.full(i, x), np.full((2, 2), i), np.full(2, x, dtype=bool)
        np.full(2, x, dtype=int) # np.full((2, len(a)), a)
        np.zeros_like(at), np.ones_like(M.T, dtype=bool), np.full_like(a, i)
        np.empty_like(a).shape # np.array(xs), np.array([i, x]), np.array([[p, q], [q, p]]) # np.array(ns)
        np.array(window)
        np.array([a, b]) # np.array(pairs) # np.array([xs, ys]) # np.array(xs, dtype=int)
        np.array(range(i), dtype=float)
        np.array([big if w > 0.5 else w for w in xs]) # w = np.asarray(a); w[0] = 7; a # w = np.array(a); w[0] = 7; a
        np.fromiter((2 * w for w in xs), dtype=float) # a.astype(int)
        mask.astype(float), a.astype(bool), np.copy(M.T), M.T.copy()
        np.arange(i), np.arange(i, j), np.arange(j, i, -2)
        np.arange(0, 1, 0.1), np.arange(i, dtype=float), np.arange(0.3, i, 0.7)
        np.linspace(x, y, i), np.linspace(0, 1, 7, endpoint=False) # np.eye(i), np.eye(2, i, dtype=int), np.identity(j)
        a.tolist(), M.tolist(), mask.tolist() # M.shape, M.size, M.ndim, len(M), np.shape(xs), np.ndim(x)
        np.zeros(2, at.dtype)
    """),
    "shapes": lines("""
        M.T, M.transpose(), np.transpose(a) # a.reshape(-1, 1), np.reshape(M, (-1,)) # a.reshape(i, j)
        a[::2].reshape(1, -1)
        M.ravel()[0] = 7; M # M.T.ravel()[0] = 7; M # (M.T * 2).ravel(), np.ravel(M.T), M.flatten(), np.flip(a)
        np.expand_dims(a, 1), np.size(M) # np.add.at(a, at, b); a
        w = M.T * 2; w.ravel()[0] = 7; w # w = M[:, at]; w.ravel()[0] = 7; w # np.concatenate([a, at])
        np.concatenate(([0], a))
        np.concatenate((M, N), axis=1) # np.concatenate([a * w for w in xs]) # np.append(a, x), np.append(at, xs)
        np.append(M, [a], axis=0) # np.hstack([x, a]), np.hstack((M, N)) # np.vstack([M, a]) # np.column_stack([a, b])
        np.stack([a, b], axis=1) # np.delete(a, i) # np.delete(M, i, axis=1)
        np.roll(a, i), np.roll(M, j, axis=0), np.roll(M, 1)
        np.diff(a), np.diff(mask), np.diff(M, axis=0) # np.repeat(a, i), np.tile(a, j)
        np.atleast_1d(x), np.atleast_2d(a)
    """),
    "indexing": lines("""
        a[i], M[i, k] # a[big] # a[i:j], a[:i], a[::-1] # a[i:j:k] # a[big:huge] # a[::big] # M[i], M[:, j]
        M[i:, ::-2], M[..., 0]
        a[at] # a[mask] # a[ns] # M[at] # M[mask] # M[:, at] # M[i, mask] # M[at, at] # M[M > 0.5] # M[np.ix_(at, ns)]
        M[np.ix_(mask, mask)] # M[at, 1:] # a[range(i)] # a[i] = big; a # at[i] = x; at # mask[i] = x; mask
        a[i:j] = x; a
        a[:] = b; a # a[1:] = a[:-1]; a # a[::-1] = a; a # at[:] = a; at # at[i:j] = x; at # M[i] = xs; M
        M[:, j] = M[i] + 0; M # a[::2] = (a if i > 1 else b)[: (len(a) + 1) // 2]; a
        a[mask] = x; a # a[mask] = b[mask]; a # a[at] = a if i > 1 else b; a # a[at] += 1; a
        at[at if j > 1 else at + 0] = i; at # M[at] = a; M
        M[:, mask] = x; M # mask[(mask if p else other)[::-1]] = q; mask # np.fill_diagonal(M, a); M
        at[i] = 2.7; a[j] = 1; mask[k] = 0.5; at, a, mask # at[i] = np.inf if p else 0.0; at, int(1e30 if q else 2.0)
        M[:, at] = N; M # M[at, at] = a; M # M[M < 0.5] *= 2; M # a.fill(x); np.fill_diagonal(M, i); a, M
        w = np.array([i if e > 0.5 else e for e in xs]); w[0] = 0.25 * j; w
        np.flatnonzero(a), np.nonzero(mask), mask.nonzero(), np.where(M > 0.5), np.argwhere(mask)
    """),
    "reductions": [
        *each("np.$(a), a.$()", "sum prod min max argmin argmax any all mean var std cumsum cumprod"),
        *each("M.$(axis=0), M.$(1), np.$(M)", "sum max argmin mean std cumsum"),
        *lines("""
            counts.sum() # counts.prod() # mask.sum(), mask.mean(), mask.max(), mask.cumsum()
            np.sum(xs), np.mean(window)
            np.sum([0.1] * 10), a[::-1].sum(), a[::2].sum() # M.T.sum(), M.T.sum(0), M.T.sum(1), (M.T * 2).sum(0)
            M.sum(axis=-1, keepdims=True), M.max(keepdims=True) # (M[:, :, None] * a).sum(axis=1) # np.max(x), np.sum(i)
            np.var(a, ddof=1) # np.amin(at), np.amax(ns), np.ptp(a) # np.count_nonzero(a) # np.average(a, weights=b)
            np.maximum.accumulate(a), np.minimum.accumulate(at) # np.bincount(at, minlength=3)
            np.bincount(at, weights=a)
        """),
    ],
    "ordering": lines("""
        sorted(xs), sorted(a, reverse=p) # sorted(pairs) # sorted(range(len(xs)), key=lambda e: -xs[e], reverse=True)
        pairs.sort(key=operator.itemgetter(1)); pairs # np.sort(a), np.sort(at) # a.sort(); a
        np.argsort(a), at.argsort()
        np.argsort(-a, kind="stable") # np.searchsorted(np.sort(a), x), np.sort(a).searchsorted(b, side="right")
        np.searchsorted(a, x) # bisect.bisect_left(xs, x), bisect.bisect(ns, i) # bisect.insort(ns, i); ns
        xs.sort(key=lambda e: e * len(xs)); xs # xs.sort(key=lambda e: e / sum(xs) if p else e); xs
        heap = []; [heapq.heappush(heap, e) for e in pairs]; heapq.heappop(heap), heap
    """),
    "linear algebra": lines("""
        a @ b, np.dot(a, b) # M @ a, a @ M # M @ N, M.T @ M # M.dot(a), np.dot(x, a) # at @ at, np.matmul(at, a)
        M[::-1] @ a[::-1]
        np.outer(a, at) # np.diag(a), np.diag(M), M.diagonal(), np.diagonal(M), np.trace(M), M.trace()
        np.linalg.inv(M)
        np.linalg.norm(a), np.linalg.norm(M, axis=1) # np.linalg.solve(M, a) # np.linalg.solve(M.T, N)
        np.linalg.det(M)
        np.linalg.cholesky(M @ M.T + x * np.eye(len(M))) # np.linalg.slogdet(M)
        np.linalg.inv(np.ones((2, 2)) + np.eye(2) * i)
    """),
    "lists": lines("""
        xs[i], xs[k], xs[p], len(xs), window[i], window.maxlen # xs[big] # xs[i:j], xs[::-1], xs[i:j:k]
        xs + ys, [x] * i, 2 * ns
        list(window), list(a), xs.copy(), window.copy() # tuple(xs)[i], (x, i)[p], (x, y, z)[1:] + (i,) * 2
        range(j, 9, 2)[i]
        xs.index(x) # ns.count(i), window.count(x), (i, j).count(k) # window.index(x) # (i, j).index(k)
        xs.append(i); xs
        xs.extend(xs); xs += ys; xs.extend(a); xs # xs.insert(i, x); xs # xs.pop(), xs.pop(i), xs # ns.remove(i); ns
        window.remove(x); window
        del xs[i]; xs # del xs[i:j]; xs # xs[i] = None; xs # xs[i:j] = ys; xs # xs.reverse(); xs
        xs.clear(); window.clear(); xs, window
        window.append(x); window.appendleft(y); window.extend(xs); window # window.popleft(), window.pop(), window
        window.rotate(i); window[j] = x; window # w = deque(xs, maxlen=i); w.append(x); w
        [window.append(e) for e in window]
        rows = [[]] * 2; rows[0].append(x); rows # rows = [[] for _ in range(3)]; rows[i].append(a); rows
        w = xs; w += [x]; xs
        max(range(len(xs)), key=xs.__getitem__)
        copy.copy(xs), copy.deepcopy([xs[:], ys[:]]), copy.copy(a), copy.deepcopy(a), copy.deepcopy((i, x))
        rows = copy.deepcopy([xs, xs] if p else [xs[:]]); rows[0].append(x); rows
        w = deque(); w.appendleft(i); w.append(j); w
    """),
    "iteration": lines("""
        sum(xs), sum(a), sum(ns), sum(mask), sum(window, x) # sum([0.1] * 10) # sum(e > 0.5 for e in a)
        sum(counts.tolist())
        sum(e * a for e in xs) # math.prod(xs) # min(xs), max(a) # min(x, y), max(x, y, i), max(0, u) # max(pairs)
        min(ns, default=None), max(window, default=x)
        min(pairs, key=lambda e: e[1]) # max((e for e in ns if e != i), key=abs)
        any(e > x for e in xs), all(xs), any(at)
        next(e for e in xs if e > 0.5) # next((e for e in ns if e > 1), None)
        [e * f for e in ns if e for f in range(e)]
        list(enumerate(xs, i)) # list(zip(xs, at, window)) # list(zip(xs, ys, strict=True))
        list(reversed(xs)), list(reversed(range(i)))
        list(map(abs, ns)), list(filter(None, ns)), list(filter(lambda e: e > x, xs)) # list(range(big, huge, 2**62))
        len(range(i, j, k))
        list(itertools.islice(window, i, None)), list(zip(itertools.count(j), xs)) # list(itertools.accumulate(xs))
        list(itertools.pairwise(xs)), list(itertools.product(range(2), ns)), list(itertools.combinations(at[:5], 2))
        ns.extend(len(ns) for _ in range(3)); ns
        values, arms = zip(*pairs); sum(values), arms[0] # first, second = xs; first # first, second = a[:2]; second
        [e.sum() for e in M]
    """),
    "draws": [
        *each("rng.$(), rng.$(size=i)", "random standard_normal standard_exponential standard_cauchy"),
        *each("rng.$(x)", "standard_gamma poisson geometric exponential standard_t chisquare pareto weibull"),
        *each("rng.$(x, y)", "uniform normal gamma beta lognormal gumbel laplace logistic"),
        *lines("""
            rng.binomial(100, 3 * x) # rng.beta(0.001, 0.002)
            rng.beta(a + 1, 3 * b) # rng.normal(a, b, size=(2, len(a))) # rng.gamma(5 * a)
            rng.normal(size=4000)
            rng.binomial(big, x) # rng.binomial(100 * at, a) # rng.poisson(30 * a) # rng.normal(0, x, i)
            rng.uniform(xs, 2)
        """),
    ],
    "choices": lines("""
        rng.integers(big) # rng.integers(big, huge), rng.integers(i, j, endpoint=True) # rng.integers(0, counts)
        rng.integers(9, size=(i, j))
        rng.choice(big) # rng.choice(xs), rng.choice(at) # rng.choice(a, size=i) # rng.choice(len(a), p=a / a.sum())
        rng.choice(len(a), p=a)
        rng.choice(ns, 3, p=[1 / len(ns)] * len(ns)) # rng.choice(len(a), size=i, replace=False)
        rng.shuffle(xs); rng.shuffle(a); xs, a
        rng.permutation(i), rng.permutation(a) # rng.dirichlet(a) # rng.dirichlet(a / 100) # rng.dirichlet(a, size=2)
        rng.multinomial(i, a / a.sum()) # rng.multivariate_normal(a, tame(M) @ tame(M).T)
        rng.negative_binomial(big, x) # rng.triangular(0, x, 2)
    """),
    "scipy": [
        *(f"special.{name}({', '.join('xyz'[: getattr(special, name).nin])})" for name in UFUNCS),
        *each("stats.norm.$(x), stats.norm.$(a, y, scale=z)", "cdf sf pdf ppf"),
        *lines("""
            special.softmax(a), special.softmax(M, axis=1) # special.gammaln(a), special.xlogy(at, a)
            special.comb(i, j)
        """),
    ],
    "handed to python": [
        *each("math.$(x)", "lgamma gamma"),
        *each("math.$(i, j)", "hypot comb gcd"),
        *each("statistics.$(xs)", "mean fmean median stdev pstdev variance pvariance"),
        *each("np.$(a)", "median average nanmin nanmax nansum nanmean nanstd nanargmin nanargmax unique histogram"),
        *each("np.$(a, b)", "cov corrcoef isin setdiff1d kron convolve polyval inner"),
        *each("np.$(M)", "sort argsort tril triu"),
        *each("np.$(M, axis=(0, 1))", "min max"),
        *each("np.$(a, i)", "partition argpartition percentile pad"),
        *lines("""
            math.factorial(i), math.isqrt(big) # math.fsum(2 * e for e in xs)
            np.quantile(a, x) # np.digitize(x, np.sort(a))
            np.lexsort((a, at))
            np.unravel_index(i, M.shape) # np.insert(a, i, x) # np.delete(a, at) # np.repeat(a, at) # np.tile(a, (2, 1))
            np.interp(x, a, b)
            np.polyfit(np.arange(len(a)), tame(a), deg=1) # np.geomspace(x, y, i), np.logspace(x, y, j) # M[None] @ N
            np.einsum("ij,j->i", M, a)
            np.take(a, at) # np.take_along_axis(a, at, axis=0) # np.median([i if e > 0.5 else e for e in xs])
            np.linalg.norm(M), np.linalg.norm(a, ord=1)
        """),
        *each("np.linalg.$(tame(M))", "pinv eigh eigvalsh svd qr matrix_rank"),
        "np.linalg.lstsq(tame(M), tame(a))[0]",
    ],
    "laws": [
        *each("stats.norm.$(x)", "logpdf"),
        *(
            f"stats.{law}.$(x, y)".replace("$", name)
            for law in ("gamma", "t", "chi2")
            for name in ["pdf", "logpdf", "cdf", "sf", "ppf"]
        ),
        *each("stats.beta.$(x, 2, 3)", "pdf logpdf cdf sf"),
        *each("stats.binom.$(x, 9, 0.3), stats.poisson.$(x, 2.0)", "pmf logpmf cdf sf ppf"),
        *lines("""
            stats.entropy(a) # stats.norm(x, y).pdf(z), stats.gamma(x).cdf(a), stats.t(i).ppf(x), stats.chi2(x).cdf(y)
            stats.beta(2, 3).cdf(x), stats.binom(9, x).cdf(i), stats.poisson(x).cdf(i)
        """),
    ],
    "statements": blocks("""
        if p:
            w = x
        w

        for e in xs:
            if e > 0.5:
                break
        e

        total = 0
        for e in xs:
            if e < 0.2:
                continue
            if e > 1:
                break
            total += e
        else:
            total = -total
        total

        n, steps = big, 0
        while n > 1 and steps < 50:
            n, steps = n // 2 if n % 2 == 0 else 3 * n + 1, steps + 1
        else:
            steps = None if p else steps
        n, steps

        for e in ns:
            if e == 1 and len(ns) < 30:
                ns.append(2)
            elif e == 0:
                ns.remove(e)
        ns

        v_1, v_2, x_is_set = x, y, p
        v_1, v_2 = v_2, v_1
        x, y = v_1, v_2
        i = a[i] = j
        x, y, a, i + (i := 2)

        def scaled(e, by=2):
            return by * e * x
        x = y
        twice = lambda e: scaled(scaled(e, by=3))
        twice(z)

        try:
            w = 39 if big**8 > 0 else 0
        except Exception:
            w = 0
        finally:
            x = 1
        w, x

        with np.errstate(divide="ignore"):
            w = u / i
        assert w > 0, "no"
        w

        from math import sqrt
        w: float = sqrt(x)
        w = np.array([w])
        del x
        w
    """),
    "objects": blocks("""
        arm = Arm(x)
        arm.pull(y)
        arm.pull(i)
        arm.mean, arm.pulls, arm.history, len(arm), bool(arm), arm[0], y in arm, arm(2)

        arms = [Arm(e) for e in xs]
        best = max(arms, key=operator.attrgetter("mean"))
        best.pull(x)
        arms.index(best), arms[0].pulls

        arms = [Arm(x), Bold(y)]
        arms[p].pull(z)
        [e.mean for e in arms], isinstance(arms[q], Bold), arms[0] is arms[p], Arm.doubled(i)

        arm = Bold.fresh()
        arm.mean = x
        arm[0] = y
        arm.total, hasattr(arm, "late"), getattr(arm, "late", None), arm.LIMIT

        arm = Arm(x)
        p and arm.pull(y)
        arm.late

        Arm(x) < Arm(y), Arm(x) > Arm(y)

        arm = Arm(x) if p else None
        arm.pulls

        s = Stats(i)
        s.seen.append(x)
        s.count += 1
        s.count, s.total, s.seen, s.double, s == Stats(j), s < Stats(j), Stats(i).seen

        point = Point(x, i)
        point.x, point[1], point.norm(), point == (x, j)

        f = Frozen(x)
        p and f.change()
        f.x

        phase = Phase.EARLY if p else Phase.LATE
        phase is Phase.LATE, phase == Phase.EARLY, phase

        WINDOWS[i], TABLE[j], CONFIG["rate"], sys.float_info.epsilon

        arm = Arm(x)
        twin = copy.deepcopy(arm)
        twin.pull(y)
        arm.history, twin.history

        rng.choice([Stats(i), Stats(j)]).count

        arm, blank = Arm(x), Arm(y)
        arm.pull(z)
        kept = arm.history
        restore(arm, blank)
        kept, arm.history, hasattr(arm, "late")
    """),
}

ALWAYS_RAISE = {"counts += a; counts", "counts /= 2; counts"}

# The manual names these as the functions whose last bits may differ.
ROUNDED = {
    "rounded": lines("""
        a[::-1] ** x, np.exp(a[::-1]), np.power(x, y) # a **= x; a
        special.logsumexp(a), special.logsumexp(M, axis=0) # M[:, ::2].sum()
        sum(e if e > 0.5 else np.float64(e) for e in xs) # stats.beta.ppf(x, i + 1, 3 * a.clip(0.1, 9))
    """),
}

PRELUDE = """
import sys
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple
from banditbench import restore

WINDOWS, TABLE, CONFIG = [10, 2.5, 30], np.arange(3) / 7, {"rate": 0.5}

def tame(values):
    "LAPACK may never return from an infinity."
    return np.nan_to_num(values).clip(-9, 9)

class Arm:
    LIMIT, pulls = 3, 0
    def __init__(self, prior):
        super().__init__()
        self.total, self.history = prior, [prior]
    def pull(self, reward):
        self.pulls += 1
        self.total += reward
        self.late = self.__hidden = reward
        self.history.append(self.__hidden)
    @property
    def mean(self):
        return self.total / (1 + self.pulls)
    @mean.setter
    def mean(self, value):
        self.total = value
    @staticmethod
    def doubled(number):
        return 2 * number
    @classmethod
    def fresh(cls):
        return cls(0)
    def __len__(self):
        return self.pulls
    def __getitem__(self, position):
        return self.history[position]
    def __setitem__(self, position, value):
        self.history[position] = value
    def __contains__(self, reward):
        return reward in self.history
    def __call__(self, times):
        return times * self.total
    def __lt__(self, other):
        return self.total < other.total

class Bold(Arm):
    LIMIT = 4
    def pull(self, reward):
        super().pull(2 * reward)

@dataclass(order=True)
class Stats:
    count: int
    total: float = 0.0
    seen: list = field(default_factory=list)
    def __post_init__(self):
        self.double = 2 * self.count

@dataclass(frozen=True, slots=True)
class Frozen:
    x: float
    def change(self):
        self.x = 1.0

class Point(NamedTuple):
    x: float
    y: int = 0
    def norm(self):
        return abs(self.x) + abs(self.y)

class Phase(Enum):
    EARLY = 1
    LATE = 2
"""
