//! Regroups history's cells into a report's rows.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::civil::Date;

use super::history::{Cell, History};
use super::{DayOfModel, Filter, Grouping, Overview, Report, Row, SessionDetails};
use crate::spend::Spend;

impl History {
    pub fn report(&self, grouping: Grouping) -> Report {
        let monday = |day: Date| day.saturating_sub(jiff::Span::new().days(day.weekday().to_monday_zero_offset()));
        let mut rows = match grouping {
            Grouping::Day => self.rows(|cell| cell.day, |day| day.to_string()),
            Grouping::Week => self.rows(|cell| monday(cell.day), |day| day.to_string()),
            Grouping::Month => self.rows(|cell| cell.day.first_of_month(), |day| day.strftime("%Y-%m").to_string()),
            Grouping::Model => self.rows(|cell| &*cell.model, String::from),
            Grouping::Project => {
                self.rows(|cell| self.sessions[cell.session].project.as_os_str(), |root| root.display().to_string())
            }
            Grouping::Session => self.session_rows(),
        };
        if matches!(grouping, Grouping::Model | Grouping::Project | Grouping::Session) {
            rows.sort_by(|a, b| a.spend.dearest_first(&b.spend));
        }
        let mut totals = Spend::default();
        self.cells.iter().for_each(|cell| totals += cell.spend);
        let unpriced: BTreeSet<_> =
            self.cells.iter().filter(|cell| cell.spend.unpriced_steps > 0).map(|cell| &*cell.model).collect();
        let unpriced_models = unpriced.into_iter().map(String::from).collect();
        Report {
            grouping,
            rows,
            totals,
            outside: self.outside.clone(),
            unpriced_models,
            timezone: self.timezone.clone(),
        }
    }

    pub fn overview(&self, filter: &Filter) -> Overview {
        let by_model = self.sums(|cell| (cell.day, &*cell.model)).into_iter();
        Overview {
            days: self.report(Grouping::Day),
            models: self.report(Grouping::Model),
            projects: self.report(Grouping::Project),
            sessions: self.report(Grouping::Session),
            days_by_model: by_model
                .map(|((day, model), spend)| DayOfModel { day, model: model.into(), spend })
                .collect(),
            filters: filter.in_words(),
        }
    }

    fn sums<'a, K: Ord>(&'a self, key: impl Fn(&'a Cell) -> K) -> BTreeMap<K, Spend> {
        let mut sums = BTreeMap::<K, Spend>::new();
        for cell in &self.cells {
            *sums.entry(key(cell)).or_default() += cell.spend;
        }
        sums
    }

    fn rows<'a, K: Ord>(&'a self, key: impl Fn(&'a Cell) -> K, written: impl Fn(K) -> String) -> Vec<Row> {
        self.sums(key).into_iter().map(|(key, spend)| Row { key: written(key), session: None, spend }).collect()
    }

    /// A subagent's spend goes to the session that started it.
    fn session_rows(&self) -> Vec<Row> {
        let indices: HashMap<_, _> =
            self.sessions.iter().enumerate().map(|(index, session)| (session.id.as_str(), index)).collect();
        let parent = |index: &usize| indices.get(self.sessions[*index].parent.as_deref()?).copied();
        // Bounded, so that a damaged database with a loop of parents cannot hang it.
        let root = |index| std::iter::successors(Some(index), parent).take(64).last().unwrap_or(index);

        let mut families = BTreeMap::<usize, (Spend, Spend, Date)>::new();
        for cell in &self.cells {
            let root = root(cell.session);
            let (all, subagents, last_day) =
                families.entry(root).or_insert((Spend::default(), Spend::default(), cell.day));
            *all += cell.spend;
            if root != cell.session {
                *subagents += cell.spend;
            }
            *last_day = cell.day.max(*last_day);
        }
        let row = |(index, (spend, subagents, last_day)): (usize, (Spend, Spend, Date))| {
            let session = &self.sessions[index];
            let (title, project) = (session.title.clone(), session.project.display().to_string());
            let details = SessionDetails { title, project, last_day: last_day.to_string(), subagents };
            Row { key: session.id.clone(), session: Some(details), spend }
        };
        families.into_iter().map(row).collect()
    }
}
