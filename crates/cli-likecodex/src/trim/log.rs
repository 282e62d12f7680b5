//! Shortens a log. Noise goes first; if that is not enough, each line gets a worth and the worthiest stay.
//!
//! A line's worth comes from its own words, from a failure nearby, or from being close to either end. Repeats lose some.

use std::hint::select_unpredictable;

use super::clean;
use super::excerpt::{Excerpt, usual_width};
use super::signals::{self, Signal};
use crate::marks::MARK;
use crate::options::Limit;

/// The last lines stay even when they are routine: they show how far the command got.
const CLOSING_LINES: usize = 3;

pub fn shorten(text: &str, limit: Limit) -> String {
    let displayed = clean::as_displayed(text);
    let mut lines: Vec<_> = displayed.lines().collect();
    let notice = format!("{MARK}leading timestamps omitted]\n");
    // Times may be what was asked for, so they go only for want of room.
    if limit.chars < 10 * notice.len()
        || limit.lines < 10
        || text.len() <= limit.chars
        || !clean::share_timestamps(&lines)
    {
        return choose(&lines, limit);
    }
    for line in &mut lines {
        *line = clean::after_timestamp(line).unwrap_or(line);
    }
    let rest = choose(&lines, Limit { chars: limit.chars - notice.len(), lines: limit.lines - 1 });
    notice + &rest
}

fn choose(lines: &[&str], limit: Limit) -> String {
    let mut signals: Vec<_> = lines.iter().map(|line| signals::of_line(line)).collect();
    for index in 1..lines.len() {
        if lines[index] == lines[index - 1] && lines.get(index + 1) == Some(&lines[index]) {
            signals[index] = Signal::Routine;
        }
    }
    for signal in signals.iter_mut().rev().take(CLOSING_LINES) {
        *signal = Signal::Plain.max(*signal);
    }
    without_routine(lines, &signals, limit).unwrap_or_else(|| worthiest(lines, &signals, limit))
}

/// `None` if the other lines do not all fit.
fn without_routine(lines: &[&str], signals: &[Signal], limit: Limit) -> Option<String> {
    let mut excerpt = Excerpt::new(lines, limit);
    let mut start = 0;
    for run in signals.chunk_by(|a, b| (*a == Signal::Routine) == (*b == Signal::Routine)) {
        // So few lines may be data that only looks routine.
        let stays = run[0] != Signal::Routine || run.len() < 3;
        if stays && (run.len() > limit.chars || !excerpt.keep_whole(start..start + run.len())) {
            return None;
        }
        start += run.len();
    }
    excerpt.close_small_gaps();
    Some(excerpt.finish())
}

fn worthiest(lines: &[&str], signals: &[Signal], limit: Limit) -> String {
    let repeats = repeats(lines);
    let worths = worths(lines, signals, &repeats);
    // Spare room is not spent on more of the same.
    let is_filler = |index: usize| (signals[index] == Signal::Routine || repeats[index] >= 3) && worths[index] < 50.0;
    let mut order: Vec<_> = (0..lines.len()).filter(|&index| !is_filler(index)).collect();
    let by_worth = |a: &usize, b: &usize| worths[*b].total_cmp(&worths[*a]).then(b.cmp(a));
    let most = limit.lines.min(limit.chars);
    if order.len() > most {
        order.select_nth_unstable_by(most, by_worth);
        order.truncate(most);
    }
    order.sort_unstable_by(by_worth);

    let mut excerpt = Excerpt::new(lines, limit);
    let mut rest = order.into_iter().filter(|&index| !lines[index].trim_ascii().is_empty());
    // Closing gaps frees the room of their markers, which the next round uses.
    for _ in 0..6 {
        rest.all(|index| excerpt.keep(index, usual_width(limit)));
        excerpt.close_small_gaps();
    }
    excerpt.widen();
    excerpt.finish()
}

fn worths(lines: &[&str], signals: &[Signal], repeats: &[u32]) -> Vec<f32> {
    let own = own_worths(signals, repeats);
    let mut worths = own.clone();
    // An error explains itself mostly below.
    let fading = |index: usize, plain: f32| match signals[index] {
        Signal::Routine => 15.0,
        _ if continues(lines[index]) => 1.5,
        _ => plain,
    };
    let mut spread = |order: &mut dyn Iterator<Item = usize>, plain: f32| {
        let mut carried = f32::MIN;
        for index in order {
            carried -= fading(index, plain);
            worths[index] = worths[index].max(carried);
            carried = carried.max(own[index] - if signals[index] >= Signal::Failure { 8.0 } else { 20.0 });
        }
    };
    spread(&mut (0..lines.len()), 4.0);
    spread(&mut (0..lines.len()).rev(), 6.0);

    let mut command = None;
    for (index, line) in lines.iter().enumerate() {
        if ["$ ", "+ ", "##[group]Run "].iter().any(|prompt| line.starts_with(prompt)) {
            command = Some(index);
        } else if let Some(command) = command.filter(|_| signals[index] >= Signal::Failure) {
            worths[command] = worths[command].max(own[index] - 15.0);
        }
    }
    for (index, worth) in worths.iter_mut().enumerate() {
        let near_an_end = (85.0 - 16.0 * diminishing(index)).max(105.0 - 18.0 * diminishing(lines.len() - 1 - index));
        let routine = if signals[index] == Signal::Routine { 30.0 } else { 0.0 };
        let repeated = 6.0 * diminishing(repeats[index] as usize);
        // Traces share frames and rules, and should not be full of holes for that.
        let in_context = *worth - if continues(lines[index]) { repeated.min(3.0) } else { repeated };
        *worth = in_context.max(near_an_end - repeated) - routine;
    }
    worths
}

/// Whether a line looks like more of a trace, a source excerpt or an assertion's diff.
fn continues(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '\t', '+', '-', '>', '|'])
}

/// Of many failures the last and the first count most, so that some are shown whole before all are named.
fn own_worths(signals: &[Signal], repeats: &[u32]) -> Vec<f32> {
    const KINDS: usize = Signal::Tally as usize + 1;
    let (mut totals, mut seen) = ([0; KINDS], [0; KINDS]);
    for (&signal, &repeats) in signals.iter().zip(repeats) {
        totals[signal as usize] += usize::from(repeats == 0);
    }
    let worth = |(&signal, &repeats): (&Signal, &u32)| {
        let base = match signal {
            Signal::Routine | Signal::Plain => return f32::MIN,
            Signal::Warning => 58.0,
            Signal::Trouble => 72.0,
            Signal::Summary => 85.0,
            Signal::Failure | Signal::Tally => 110.0,
        };
        let earlier = seen[signal as usize];
        seen[signal as usize] += usize::from(repeats == 0);
        let rank = (totals[signal as usize] - seen[signal as usize]).min(2 * earlier + 2);
        base - 9.0 * diminishing(rank) - 12.0 * diminishing(repeats as usize)
    };
    signals.iter().zip(repeats).map(worth).collect()
}

fn diminishing(count: usize) -> f32 {
    (count as f32 + 1.0).ln()
}

/// For each line, how deep it lies among those that differ from it only in numbers: 0 for the last, 1 for the first.
fn repeats(lines: &[&str]) -> Vec<u32> {
    let (mut groups, mut sizes) = (foldhash::HashMap::default(), Vec::new());
    let place = |line: &&str| {
        let group = *groups.entry(wording(line)).or_insert_with(|| {
            sizes.push(0);
            sizes.len() - 1
        });
        sizes[group] += 1;
        (group as u32, sizes[group])
    };
    let places: Vec<(u32, u32)> = lines.iter().map(place).collect();
    places.into_iter().map(|(group, nth)| nth.min(sizes[group as usize] - nth)).collect()
}

/// A hash of a line's letters. A collision only lowers a line's worth a little.
fn wording(line: &str) -> u64 {
    // A branch here would be mispredicted at the end of every word.
    line.bytes()
        .fold(0, |hash: u64, byte| select_unpredictable(byte >= b'A', hash.wrapping_mul(33) ^ u64::from(byte), hash))
}
