# %% inspect 2 3
karar inspect examples/krediler.csv

# %% compare 3 9
karar compare examples/krediler.csv --target Durum --event Kötü --cost 5 \
    --models logistic,scorecard,naive-bayes,base-rate --report committee.html

# %% card 3
karar fit examples/krediler.csv --target Durum --event Kötü --cost 5 \
    --model scorecard -o card.json
karar scorecard card.json -o card.xlsx

# %% reasons
karar predict card.json examples/basvurular.csv --reasons 2

# %% sql
karar sql card.json --table basvurular --dialect postgres -o score.sql
