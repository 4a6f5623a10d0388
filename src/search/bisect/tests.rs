use fastrand::Rng;

use super::*;

/// A history, and what an attempt at each commit does.
struct World {
    parents: Vec<Vec<usize>>,
    old_outcome: Outcome,
    has_bug: Vec<bool>,
    is_broken: Vec<bool>,
    rate: f64,
}

impl World {
    /// One in which `change` and its descendants differ from the rest.
    fn new(parents: Vec<Vec<usize>>, change: usize, old_outcome: Outcome) -> Self {
        let mut changed = Vec::new();
        for (commit, parents) in parents.iter().enumerate() {
            changed.push(commit == change || parents.iter().any(|&parent| changed[parent]));
        }
        let has_bug = changed.iter().map(|&changed| changed == (old_outcome == Outcome::Absent)).collect();
        Self { is_broken: vec![false; parents.len()], parents, old_outcome, has_bug, rate: 1.0 }
    }

    /// Searches from `old_end` for at most `steps`, with the ends proven as a run proves them.
    fn search(&self, old_end: usize, steps: usize, rng: &mut Rng) -> Bisection {
        let mut search = Bisection::new(self.parents.clone(), old_end, self.old_outcome);
        for _ in 0..steps {
            let Next::Try { commit, attempts } = search.next() else { break };
            let mut tally = search.tallies[commit];
            for _ in 0..attempts {
                tally.add(match (self.is_broken[commit], self.has_bug[commit] && rng.f64() < self.rate) {
                    (true, _) => Outcome::Different,
                    (_, true) => Outcome::Matched,
                    _ => Outcome::Absent,
                });
            }
            search.record(commit, tally);
        }
        search
    }

    fn solve(&self, old_end: usize) -> Bisection {
        self.search(old_end, 1000, &mut Rng::with_seed(1))
    }
}

fn line(length: usize) -> Vec<Vec<usize>> {
    (0..length).map(|commit| commit.checked_sub(1).into_iter().collect()).collect()
}

/// Branches fork from any commit and merge into each other, and all end in the last commit.
fn tangle(rng: &mut Rng) -> Vec<Vec<usize>> {
    let (mut parents, mut tips, length) = (vec![vec![]], vec![0], rng.usize(10..250));
    while parents.len() < length || tips.len() > 1 {
        let (commit, tip, roll) = (parents.len(), rng.usize(..tips.len()), rng.f64());
        if tips.len() > 1 && (roll < 0.12 || commit >= length) {
            let merged = tips.swap_remove(tip);
            parents.push(vec![std::mem::replace(&mut tips[0], commit), merged]);
        } else if roll > 0.9 {
            parents.push(vec![rng.usize(commit.saturating_sub(30)..commit)]);
            tips.push(commit);
        } else {
            parents.push(vec![std::mem::replace(&mut tips[tip], commit)]);
        }
    }
    parents
}

fn tried(search: &Bisection) -> usize {
    search.tallies.iter().filter(|tally| tally.attempts() > 0).count()
}

#[test]
fn in_a_thousand_histories_a_named_commit_is_wrong_in_under_one_percent() {
    let (mut named, mut wrong, mut ranges, mut missed, mut commits) = (0, 0, 0, 0, 0);
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let parents = tangle(rng);
        let (last, change) = (parents.len() - 1, rng.usize(1..parents.len()));
        let mut world = World::new(parents, change, [Outcome::Absent, Outcome::Matched][rng.usize(..2)]);
        world.rate = (0.3 + rng.f64() * 0.8).min(1.0);
        for _ in 0..rng.usize(..4) {
            let start = rng.usize(1..last);
            world.is_broken[start..(start + rng.usize(1..12)).min(last)].fill(true);
        }
        let search = world.search(0, 1000, rng);
        commits += tried(&search);
        let answer = search.answer();
        match search.next() {
            Next::Try { .. } => panic!("seed {seed} does not end"),
            Next::WrongEnd(_) => {}
            Next::Done if answer.is_confirmed && answer.range.len() == 1 => {
                named += 1;
                wrong += usize::from(answer.range != [change]);
            }
            Next::Done => {
                ranges += 1;
                missed += usize::from(!answer.range.contains(&change));
            }
        }
    }
    let figures = format!("{named} named, {wrong} wrong; {ranges} ranges, {missed} wrong; {commits} commits tried");
    assert!(named > 800 && wrong * 100 < named && missed * 50 < ranges && commits < 15_000, "{figures}");
    insta::assert_snapshot!(figures, @"886 named, 1 wrong; 111 ranges, 0 wrong; 12204 commits tried");
}

#[test]
fn a_steady_bug_costs_one_attempt_a_step_and_ten_on_the_clean_side() {
    let search = World::new(line(1001), 618, Outcome::Absent).solve(0);
    assert_eq!((search.answer().range, search.answer().is_confirmed), (vec![618], true));
    assert_eq!([617, 618].map(|commit| search.tallies[commit].attempts()), [10, 5]);
    assert!(search.answer().confidence > 0.9998);
    let steps = &search.tallies[1..1000];
    assert!(tried(&search) <= 12 && steps.iter().filter(|tally| tally.attempts() > 1).count() == 2);
}

#[test]
fn a_long_broken_stretch_gives_its_exact_range_in_few_steps() {
    let mut world = World::new(line(1000), 500, Outcome::Absent);
    world.is_broken[300..700].fill(true);
    let search = world.solve(0);
    assert_eq!(search.answer().range, (300..=700).collect::<Vec<_>>());
    assert!(tried(&search) < 30, "{}", tried(&search));
}

#[test]
fn a_branch_that_is_older_than_the_bug_is_not_taken_for_its_fix() {
    // The bug came at 1 and was fixed at 7. The branch 2..=5 forked at 0, and was merged at 6.
    let parents = vec![vec![], vec![0], vec![0], vec![2], vec![3], vec![4], vec![1, 5], vec![6], vec![7]];
    let mut world = World::new(parents, 7, Outcome::Matched);
    [0, 2, 3, 4, 5].into_iter().for_each(|commit| world.has_bug[commit] = false);
    assert_eq!(world.solve(1).answer().range, [7]);
    // If the merge cures it, no commit of the branch can be told from the others.
    world.has_bug[6] = false;
    assert_eq!(world.solve(1).answer().range, [2, 3, 4, 5, 6]);
}

#[test]
fn a_merge_of_two_good_branches_is_named_and_so_is_the_first_commit_of_an_early_branch() {
    let parents = vec![vec![], vec![0], vec![0], vec![2], vec![1, 3], vec![4]];
    for change in [4, 2] {
        assert_eq!(World::new(parents.clone(), change, Outcome::Absent).solve(1).answer().range, [change]);
    }
}

#[test]
fn a_search_that_is_cut_short_gives_a_range_that_holds_the_commit() {
    let mut world = World::new(line(200), 77, Outcome::Absent);
    for rate in [1.0, 0.4] {
        world.rate = rate;
        for steps in 2..11 {
            let answer = world.search(0, steps, &mut Rng::with_seed(steps as u64)).answer();
            assert!(
                answer.range.contains(&77) && (answer.range.len() > 1 || !answer.is_confirmed),
                "{rate} {steps}: {answer:?}"
            );
        }
    }
}

#[test]
fn a_good_end_with_the_bug_ends_the_search() {
    assert_eq!(World::new(line(9), 0, Outcome::Absent).solve(0).next(), Next::WrongEnd(0));
}

#[test]
fn a_rarer_bug_needs_more_attempts_and_one_too_rare_is_withheld() {
    let tally = |matched, absent| Tally { matched, absent, different: 0 };
    assert_eq!(confirmation(&[tally(3, 0), tally(0, 3)]), Some((1, 7)));
    assert_eq!(confirmation(&[tally(10, 0), tally(0, 10)]), None);
    assert_eq!(confirmation(&[tally(3, 7), tally(0, 10)]), Some((1, 10)));
    let rare = [tally(2, 98), tally(0, 100)];
    assert!(confirmation(&rare).is_none() && confidence(&rare) < CONFIDENCE);
}
