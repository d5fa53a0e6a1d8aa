use collie_protocol::Question;
use collie_words::steps;

use super::progress_line;

pub fn question(question: Question<'_>) {
    steps::question(question).iter().for_each(|line| progress_line(line));
}
