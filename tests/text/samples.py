"""The texts that both sides are given."""

import random

PROSE = [
    "Hi",
    "",
    " ",
    "The service ran out of memory, again; who'd have thought?!",
    "  Two spaces lead,\tand a tab and a line\r\nbreak follow.  ",
    "Déjà vu at the CAFÉ in São Paulo — “naïve”, isn't it…",
    "Die Straße führt über die Brücke zum Großmarkt.",
    "\u0130stanbul'da \u0131l\u0131k bir akşam.",
    "Поезд прибывает на вокзал в девять утра.",
    "Η θάλασσα ήταν ήρεμη. ΟΔΟΣ",  # noqa: RUF001
    "القطار يصل إلى المحطة صباحًا.",
    "הרכבת מגיעה לתחנה בבוקר.",
    "ट्रेन सुबह स्टेशन पर पहुँचती है।",
    "ரயில் காலையில் வரும்.",
    "รถไฟมาถึงสถานีตอนเช้า",
    "ባቡሩ ጠዋት ይደርሳል።",
    "Tàu đến ga vào buổi sáng.",
    "火车早上到达车站。電車は朝、駅に着きます。",
    "기차는 아침에 역에 도착합니다.",
    "\uff21\uff22\uff23 ﬁne ½ ㍿ \ufdfa x² \U0001d4b3",
    "snow☃man \N{ROCKET} 👩\u200d👩\u200d👧 🇳🇴 and\u00a0odd\u200bspaces\u3000$3.50 + 7%",
    "a NUL \0 and a bell \a, and e\u0301\u0323 with two marks",
    "def f(x):\n    return {'k': x ** 2}  # 1234567890\n\n\n",
    "Marks in the text: [SEP] <mask> </s><|endoftext|> <extra_id_0> <|im_start|>user",
    "x" * 101 + " supercalifragilisticexpialidocious",
]
# Longer than a model's window and than the tokenizer's, with and without spaces.
LONG = [" ".join(PROSE) * 12, "火车早上到达车站。" * 700]
QUERY = "When does the train arrive?"


def random_unicode(count: int) -> list[str]:
    generator = random.Random(16)

    def character() -> str:
        code = generator.randrange(
            generator.choice([0x80, 0x80, 0x600, 0x3400, 0x2_0000, 0x11_0000])
        )
        return " " if 0xD800 <= code < 0xE000 or generator.random() < 0.1 else chr(code)

    lengths = [generator.randrange(60) for _ in range(count)] + [5000, 20_000]
    return ["".join(character() for _ in range(length)) for length in lengths]
