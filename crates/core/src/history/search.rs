//! Every stored message that holds a text, in any session of either generation.

use anyhow::Result;

use super::Database;

impl Database {
    /// Gives `visit` the JSON of each message or part that contains `text`. It reads the whole database.
    pub fn search(&self, text: &str, mut visit: impl FnMut(&str)) -> Result<()> {
        let tables = [
            (self.tables.one, "part"),
            (self.tables.two, "session_message"),
            (self.tables.parts_of_two, "session_part"),
        ];
        self.reading(|| -> Result<()> {
            for (_, table) in tables.into_iter().filter(|(exists, _)| *exists) {
                let mut statement =
                    self.connection.prepare(&format!("SELECT data FROM {table} WHERE instr(data, ?1)"))?;
                let mut rows = statement.query([text])?;
                while let Some(row) = rows.next()? {
                    visit(&String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?));
                }
            }
            Ok(())
        })
    }
}
