"""Names, addresses, numbers and positions in several languages, and what only looks like them."""

import re

import numpy as np
import pytest

from engine.data.columns import Kind
from engine.data.writers import Format, table_bytes
from tests.awkward import base
from tests.ingest.helpers import load
from tests.ingest.people import visits

ROWS = 200
RNG = np.random.default_rng(3)


def among(*values):
    return RNG.choice(values, ROWS)


def headers(text, values):
    return [pytest.param(header, values, id=header) for header in re.split(r", |,\n +", text)]


NOBODY = among("Kalomi", "Ruzefo", "Tiwaxu")
YES_NO = among("yes", "no")
SMALL = RNG.integers(100, 400, ROWS)
LONG = RNG.normal(600_000, 30_000, ROWS).astype(int)
DEGREES = RNG.normal(48, 0.4, ROWS).round(4)

PRIVATE = [
    *headers(
        """Surname, PatientLastName, Nachname, Patientenname, Nom de famille, PRÉNOM, Apellido 2,
        nombre del paciente, Achternaam, Cognome, nome_paziente, Sobrenome, Nome da mãe, Initialen,
        pt_initials, Referring GP, surgeon_1, behandelnder Arzt, Operateur, Médecin traitant,
        Cirujano, Huisarts, Medico curante, Cirurgião, PCP, mother's name,
        surgeonName, Hausarztname, Realizado por, Opéré par, Gezien door, Reviewer, Radiologe""",
        NOBODY,
    ),
    *headers(
        """Patientennummer, Pat.-Nr., Versichertennummer, N° patient, Nº de historia, NIR, IPP, NHC,
        DNI, BSN, Patiëntnummer, codice fiscale, CPF, Número do utente, NHS_NUM, CHI, NHSNumber,
        hospital_no, Prontuário, Fallnr, Krankenhausnummer, Numero ospedale, Polisnummer, N° SS,
        Health card number""",
        LONG,
    ),
    *headers(
        "PLZ, Code postal, CP, C.P., PC4, CAP, CEP, home_zip_cd, ZIP5, postcode at diagnosis",
        among(3511, 3513, 3531),
    ),
    *headers("Latitude, Breitengrad, latitud, gps_x, lat, LocationLongitude", DEGREES),
    ("x", among("Dra. Kalomi", "Dr. Ruzefo", "Dott.ssa Tiwaxu")),
    ("x", among("KALOMI, R", "RUZEFO, T")),
    ("x", among("Kalomi MD", "Ruzefo DO")),
    ("x", among("Jansen", "de Vries", "Kalomi", "Visser")),
    ("x", among(*(f"{a}.{b}." for a in "ABKM" for b in "HMS"))),
    ("x", among(*(f"35{n}1AB" for n in range(10)))),
    ("x", among("51154674Z", "76692478Z", "86737404Z")),
    ("x", among("48.1371, 11.5753", "48.2082, 16.3738")),
]
CLINICAL = [
    *headers("PCP, NOM, DNI, CAP, CP, GP, surgeon, phone, seen by doctor, IPP, CNS", YES_NO),
    *headers("CAP, CP, NIR, nombre, longitud, lat, INS, N patients, GP visits, CHI", SMALL),
    *headers("Nom du médicament, drug name, physician diagnosis, valeurs initiales", NOBODY),
    *headers("zip median income, CF cost", LONG),
    ("Numero piastrine", SMALL * 1000),
    ("SNOMED code", among(44054006, 38341003, 13645005)),
    ("reader", among("R1", "R2")),
    ("lat", among("left", "right")),
    ("lat", RNG.normal(3.5, 0.6, ROWS).round(2)),
    ("No. child", among(*range(7))),
    ("DR", among("mild NPDR", "PDR")),
    ("cp", among(1, 2, 3, 4)),
    ("operator", among("trainee", "consultant")),
    ("surgeon", among("A", "B", "C")),
    ("address", among("U", "R")),
    ("x", among("S. Aureus", "E. Coli")),
    ("x", among("White", "Black", "Brown")),
    ("x", among("I.V.", "P.O.", "S.C.")),
    ("x", among("MS relapsing", "MS progressive")),
]


@pytest.mark.parametrize(("header", "values"), PRIVATE)
def test_an_identifier_is_set_aside(header, values):
    assert load(base(ROWS).assign(**{header: values})).schema.column(header).kind is Kind.IDENTIFIER


@pytest.mark.parametrize(("header", "values"), CLINICAL)
def test_a_finding_under_a_like_name_is_modelled(header, values):
    assert load(base(ROWS).assign(**{header: values})).schema.column(header).used


@pytest.mark.parametrize("pair", [("lat", "long"), ("Breite", "Länge"), ("X", "Y")])
def test_a_pair_of_coordinates_is_set_aside_but_not_a_pair_of_shifts(pair):
    def used(*middles, decimals):
        columns = (RNG.normal(middle, 0.3, ROWS).round(decimals) for middle in middles)
        return set(load(base(ROWS).assign(**dict(zip(pair, columns, strict=True)))).train)

    assert used(52, 0, decimals=5).isdisjoint(pair)
    assert used(0, 0, decimals=2).issuperset(pair)


def test_a_constant_identifier_and_its_echo_are_neither_stored_nor_put_back():
    table = base(ROWS).assign(Chirurg="Kalomi", x="KALOMI T", PLZ=80331, y=80331, unit="mmHg")
    dataset = load(table)
    kept = dataset.schema.model_dump_json() + str(
        table_bytes(dataset.train, dataset.schema, Format.CSV)
    )
    assert not re.search("(?i)kalomi|80331", kept)
    assert "mmHg" in kept


@pytest.mark.parametrize("header", ["Krankenhausnummer", "Nº afiliación", "Medicaid number"])
def test_a_constant_number_is_not_put_back(header):
    dataset = load(base(ROWS).assign(**{header: 260911}))
    assert b"260911" not in table_bytes(dataset.train, dataset.schema, Format.CSV)


@pytest.mark.parametrize("header", ["DOB", "Geb.-Datum", "date de naissance", "DataNascita", "x"])
def test_a_date_of_birth_is_marked_and_no_other_date(header):
    seen = [f"2021-03-{1 + n % 28:02}" for n in range(ROWS)]
    schema = load(base(ROWS).assign(seen=seen, **{header: visits(ROWS, 1).dob})).schema
    assert [column.name for column in schema.columns if column.is_birth_date] == [header]
