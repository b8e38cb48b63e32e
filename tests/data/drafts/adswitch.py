"""AdSwitch, simplified to dyadic interval checks (Auer, Gajane and Ortner, 2019)."""

import math

from banditbench import Policy


class AdSwitch(Policy):
    name = "draft-adswitch"
    compiled = True

    def __init__(self, problem, c=1.0):
        self.K, self.T = problem.arms, problem.horizon
        self.level = c * math.log(self.T + 1)
        self.episode = 0
        self.new_episode()

    def new_episode(self):
        self.episode += 1
        self.good = set(range(self.K))
        self.bad = {}  # arm -> gap at eviction
        self.owed = {}  # bad arm -> samples still to take
        self.prefix = [[0.0] for _ in range(self.K)]
        self.last_played = [0] * self.K

    def interval(self, arm, n=None):
        sums = self.prefix[arm]
        if n is None:
            n = len(sums) - 1
        mean = (sums[-1] - sums[-1 - n]) / n
        width = math.sqrt(self.level / (2 * n))
        return mean - width, mean + width

    def select(self, t, rng):
        for arm, gap in self.bad.items():
            if arm not in self.owed and rng.random() < gap * math.sqrt(self.episode / (self.K * self.T * self.level)):
                self.owed[arm] = math.ceil(2 * self.level / gap**2)
        arm = min(self.good | set(self.owed), key=lambda a: (self.last_played[a], a))
        self.last_played[arm] = t
        return arm

    def update(self, arm, reward):
        self.prefix[arm].append(self.prefix[arm][-1] + reward)
        if arm in self.owed:
            self.owed[arm] -= 1
            if self.owed[arm] == 0:
                del self.owed[arm]

        low, high = self.interval(arm)
        n = 4
        while n < len(self.prefix[arm]):
            recent_low, recent_high = self.interval(arm, n)
            if recent_low > high or recent_high < low:
                self.new_episode()
                return
            n *= 2

        bounds = {a: self.interval(a) for a in self.good if len(self.prefix[a]) > 1}
        best = max(bounds.values(), key=lambda b: b[0])
        for a, bound in bounds.items():
            if bound[1] < best[0]:
                self.good.remove(a)
                self.bad[a] = (sum(best) - sum(bound)) / 2
