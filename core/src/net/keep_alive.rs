//! Whether an idle connection is safe to use again. The time is an argument.
//!
//! A request that meets the server's close on the way has an unknown outcome, and a tool call cannot be repeated. So a
//! connection is not used when it has been idle for just about as long as its server may allow.

use std::time::Duration;

/// The usual limits of servers and balancers, in seconds.
const COMMON_LIMITS: [u64; 12] = [1, 2, 3, 5, 10, 15, 20, 30, 60, 65, 75, 120];
/// How much earlier than its limit a server may close, as we see it, beyond the round trip.
const EARLY: Duration = Duration::from_millis(200);
/// How much later. Past that, a connection which is still open shows that the limit is another one.
const LATE: Duration = Duration::from_millis(300);
const LONGEST_ROUND_TRIP: Duration = Duration::from_secs(1);

/// What is known of one origin.
#[derive(Default)]
pub(super) struct KeepAlive {
    announced: Option<Duration>,
    round_trip: Option<Duration>,
    /// How long the last few connections that the server closed had been idle. A restart also closes one.
    closed_after: [Option<Duration>; 4],
    /// The longest that a connection has been idle and still open.
    survived: Duration,
}

impl KeepAlive {
    pub fn note_announced(&mut self, limit: Duration) {
        self.announced = Some(limit);
    }

    pub fn note_round_trip(&mut self, at_most: Duration) {
        self.round_trip = Some(at_most.min(self.round_trip.unwrap_or(LONGEST_ROUND_TRIP)));
    }

    pub fn note_closed(&mut self, idle: Duration) {
        self.closed_after.rotate_right(1);
        self.closed_after[0] = Some(idle);
        // It may be another replica, or its settings may have changed.
        self.survived = self.survived.min(idle.saturating_sub(LATE));
    }

    pub fn note_survived(&mut self, idle: Duration) {
        self.survived = self.survived.max(idle);
    }

    pub fn is_safe(&self, idle: Duration) -> bool {
        let arrival = idle + self.round_trip.unwrap_or_default();
        if let Some(limit) = self.announced {
            // A request that follows at once cannot meet even a limit of zero, which only means under a second.
            let margin = (limit / 4).min(Duration::from_secs(1));
            if arrival + margin >= limit && idle > EARLY {
                return false;
            }
        }
        let late = |limit: Duration| limit + LATE + limit / 50;
        let is_near = |limit: Duration| arrival + EARLY >= limit && idle <= late(limit);
        let common = COMMON_LIMITS.map(Duration::from_secs).into_iter().filter(|&limit| self.survived <= late(limit));
        let mut suspected = common.chain(self.closed_after.into_iter().flatten());
        idle <= EARLY || !suspected.any(is_near)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn far_away() -> KeepAlive {
        let mut known = KeepAlive::default();
        known.note_round_trip(ms(100));
        known
    }

    #[test]
    fn a_common_limit_is_avoided_until_a_connection_has_outlived_it() {
        let mut known = far_away();
        let verdicts = |known: &KeepAlive| [1900, 4500, 4900, 5100, 7000, 29_900].map(|idle| known.is_safe(ms(idle)));
        assert_eq!(verdicts(&known), [false, true, false, false, true, false]);
        known.note_survived(ms(7000));
        assert_eq!(verdicts(&known), [true, true, true, true, true, false]);
    }

    #[test]
    fn a_close_teaches_an_uncommon_limit_and_a_restart_spoils_no_other() {
        let mut known = far_away();
        known.note_closed(ms(8000));
        assert_eq!([7000, 7900, 8200, 12_000].map(|idle| known.is_safe(ms(idle))), [true, false, false, true]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn no_request_arrives_after_an_announced_limit(limit in 1..100_u64, trip in 0..700_u64, idle in 0..100_000_u64) {
            let mut known = KeepAlive::default();
            known.note_round_trip(ms(trip));
            known.note_survived(ms(200_000));
            known.note_announced(Duration::from_secs(limit));
            prop_assert!(!known.is_safe(ms(idle)) || idle + trip < limit * 1000);
            prop_assert!(known.is_safe(ms(idle)) || idle + trip + 1000 >= limit * 1000);
        }
    }
}
