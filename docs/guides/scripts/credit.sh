# %% inspect 3
karar inspect examples/gelistirme.csv

# %% bins 3
karar bins examples/gelistirme.csv --target Durum --event Kötü -o bins.xlsx

# %% card 4 9 10
karar fit examples/gelistirme.csv --target Durum --event Kötü --model scorecard \
    --bins bins.xlsx --cost 5 --grades A=0.1,B=0.25,C=0.5,D=1 \
    --test examples/sonraki.csv -o card.json --report pack.docx

# %% later 10
karar evaluate card.json examples/sonraki.csv --cut-offs

# %% reasons
karar predict card.json examples/basvurular.csv --reasons 2 --reasons-against best

# %% deploy
karar sql card.json --table basvurular --dialect postgres --points --reasons 2 \
    --reasons-against best -o score.sql
karar export card.json --reasons-against best -o card.pmml

# %% monitor 10 11
karar evaluate card.json examples/ceyrek.csv --period Ay --against "Eski Skor" --report quarter.docx
