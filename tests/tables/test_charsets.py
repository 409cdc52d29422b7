"""The trial that chooses the code pages: short files of one to five words each."""

import pytest

from karar.files.formats.charsets import guess_encoding
from karar.messages import recording
from karar.messages.formats import EncodingGuessed
from karar.passes.reading import read

TURKISH = (
    "Kiracı Diğer Mülk Hayır Kötü Bekâr İyi Kadın Sağ Ölü İzmir Şanlıurfa Çorum Muğla Üniversite "
    "İlkokul Düşük İşsiz Öğrenci Çalışıyor Taşıt İhtiyaç Gümüşhane Ağrı Yaş Şube Ödendi Iğdır üç"
)
OTHERS = {
    "dos": ("cp857", TURKISH),
    "polish": ("cp1250", "Łódź Gdańsk Białystok Poznań mężczyzna średnie wyższe żonaty Wrocław"),
    "czech": ("cp1250", "Plzeň Třebíč žena muž ženatý svobodný střední vysokoškolské Děčín"),
    "hungarian": ("cp1250", "nő férfi Győr Pécs házas nőtlen felsőfokú Hódmezővásárhely"),
    "russian": ("cp1251", "Москва Казань да нет мужской женский высшее женат"),
    "greek": ("cp1253", "Αθήνα Πάτρα ναι όχι άνδρας γυναίκα"),
    "chinese": ("gb18030", "北京 上海 男性 女性 已婚 未婚 本科 高中"),
    "spanish": ("cp1252", "España Málaga Córdoba sí año niño Logroño León"),
    "german": ("cp1252", "München Köln männlich groß Düsseldorf Nürnberg"),
    "french": ("cp1252", "marié célibataire Orléans employé très élève Besançon"),
    "portuguese": ("cp1252", "São não médio viúvo Goiânia Brasília"),
}


def trial(encoding, vocabulary, length):
    """For each run of so many words: the words, whether they were read right, and the notes."""
    words = vocabulary.split()
    for start in range(len(words)):
        chosen = (words * 2)[start : start + length]
        text = "status;n\n" + "".join(f"{word};{k}\n" for k, word in enumerate(chosen * 20))
        with recording() as notes:
            found = guess_encoding(text.encode(encoding))
        yield chosen, text.encode(encoding).decode(found, "replace") == text, notes


@pytest.mark.parametrize("words", [TURKISH, TURKISH.replace("i", "İ").upper()], ids=["ab", "AB"])
@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_every_short_turkish_file_is_right(words, length):
    for chosen, right, notes in trial("cp1254", words, length):
        assert right, chosen
        assert not notes or length < 3 or words.isupper(), chosen


@pytest.mark.parametrize("language", OTHERS)
def test_five_words_settle_other_languages_and_two_are_never_misread_in_silence(language):
    for length in (2, 3, 5):
        for chosen, right, notes in trial(*OTHERS[language], length):
            assert right or (notes and length < 5), chosen


def test_signs_alone_are_read_as_windows_writes_them():
    signs = "£5 5€ 37°C µg/dL kg/m² ± ½ don’t 18–25 “good” … §"
    assert all(right for _, right, _ in trial("cp1254", signs, 1))


def test_icelandic_passes_for_turkish_with_a_note(saved):
    path = saved("town;n\nGarðabær;1\nReykjavík;2\n", encoding="cp1252")
    with recording() as notes:
        read(path)
    assert notes == [
        EncodingGuessed(encoding="cp1254", word="Garğabær", other="cp1252", other_word="Garðabær")
    ]
    with recording() as notes:
        assert read(path, encoding="cp1252")["town"][0] == "Garðabær"
    assert not notes


def test_utf8_that_is_cut_inside_a_letter():
    assert guess_encoding("ad\nKötü\nŞube\nİş".encode()[:-1]) == "utf-8"
