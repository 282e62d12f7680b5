//! Prices and windows from small lists and configs.
