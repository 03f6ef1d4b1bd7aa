#![no_main]

tensorscope_io_fuzz::target!(Index);
